#include "watch/threads/activity.h"

#include <algorithm>
#include <numeric>

namespace looplab::threads {

Cause cause_of(Activity activity) {
  if (activity == Activity::computing) return Cause::computing;
  if (activity <= Activity::other_call) return Cause::blocking_call;
  return activity == Activity::turning ? Cause::loop_free : Cause::waiting_for_cpu;
}

TimeSpent& TimeSpent::operator+=(const TimeSpent& other) {
  for (std::size_t i = 0; i < ms.size(); ++i) ms[i] += other.ms[i];
  return *this;
}

double TimeSpent::total_ms() const { return std::reduce(ms.begin(), ms.end()); }

double TimeSpent::ms_on(Cause cause) const {
  double sum = 0;
  for (std::size_t i = 0; i < ms.size(); ++i) {
    if (cause_of(static_cast<Activity>(i)) == cause) sum += ms[i];
  }
  return sum;
}

std::optional<Cause> TimeSpent::main_cause() const {
  if (total_ms() <= 0) return std::nullopt;
  constexpr Cause kCauses[] = {Cause::computing, Cause::blocking_call, Cause::waiting_for_cpu,
                               Cause::loop_free};
  return *std::ranges::max_element(kCauses, {}, [this](Cause cause) { return ms_on(cause); });
}

Activity TimeSpent::main_activity(Cause cause) const {
  std::optional<std::size_t> main;
  for (std::size_t i = 0; i < ms.size(); ++i) {
    if (cause_of(static_cast<Activity>(i)) == cause && (!main || ms[i] > ms[*main])) main = i;
  }
  return static_cast<Activity>(*main);
}

LoopSamples& LoopSamples::operator+=(const LoopSamples& other) {
  if (other.time.total_ms() > time.total_ms()) program = other.program;
  time += other.time;
  if (other.obstacle != Obstacle::none) obstacle = other.obstacle;
  return *this;
}

}  // namespace looplab::threads
