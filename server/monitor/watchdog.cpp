#include "server/monitor/watchdog.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "common/log.h"

namespace looplab::monitor {
namespace {

constexpr Duration kWarnAfter = 500ms;
constexpr Duration kTimeBetweenWarnings = 2s;

}  // namespace

Watchdog::Watchdog(const RouteNames& names)
    : names_{names},
      loop_stat_path_{fmt::format("/proc/self/task/{}/stat", gettid())},
      thread_{[this](const std::stop_token& stop) { watch(stop); }} {}

void Watchdog::turn_began(Instant at) {
  route_.store(RouteId::server, std::memory_order_relaxed);
  turn_began_.store(at, std::memory_order_relaxed);
}

Watchdog::Suspension Watchdog::suspensions_until(Instant now) {
  note_running(now);  // after a suspension, the loop may wake before the watchdog does
  return {Duration{suspended_.load()}, suspension_ended_.load()};
}

// The watchdog is due every period, so a much longer silence means that no thread could run.
void Watchdog::note_running(Instant now) {
  Instant seen = last_seen_running_.load();
  if (now <= seen || !last_seen_running_.compare_exchange_strong(seen, now)) return;
  if (now - seen < 2 * kPeriod) return;
  suspension_ended_ = now;
  suspended_ += (now - seen - kPeriod / 2).count();  // it began somewhere within the first period
}

void Watchdog::watch(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "watchdog");
  Instant watched_turn = kIdle;
  Duration watched_for{};  // counted in samples, so that a suspension does not add to it
  Instant next_warning;
  while (!stop.stop_requested()) {
    std::this_thread::sleep_for(kPeriod);
    const Instant now = Clock::now();
    note_running(now);

    const Instant turn = turn_began_.load(std::memory_order_relaxed);
    watched_for = std::exchange(watched_turn, turn) == turn ? watched_for + kPeriod : 0ms;
    if (turn == kIdle || now - turn < 1ms) continue;

    // Reading the turn again rules out the sleep in poll that follows it.
    if (loop_is_asleep() && turn_began_.load() == turn) asleep_ = asleep_.load() + kPeriod;

    if (watched_for >= kWarnAfter && now >= next_warning) {
      const RouteId route = route_.load(std::memory_order_relaxed);
      log_line("looplab: the loop has been blocked for {:.1f} s, and is still in {}",
               to_seconds(now - turn),
               route == RouteId::server ? "the server's own work" : names_[route]);
      next_warning = now + kTimeBetweenWarnings;
    }
  }
}

bool Watchdog::loop_is_asleep() const {
  char start[64];  // on the stack, so that this thread cannot run out of memory
  const int file = open(loop_stat_path_.c_str(), O_RDONLY | O_CLOEXEC);
  const std::string_view stat(start, std::max<ssize_t>(read(file, start, sizeof start), 0));
  close(file);
  // "tid (name) state ...": S and D are sleeps; R is running, or waiting for a CPU.
  const std::size_t name_end = stat.rfind(") ");
  return name_end != std::string::npos && (stat[name_end + 2] == 'S' || stat[name_end + 2] == 'D');
}

}  // namespace looplab::monitor
