#include "server/loop/timer_lists.h"

namespace looplab {

TimerId TimerLists::add(std::uint64_t delay_ms, std::uint64_t now, bool repeats,
                        QueuedCallback callback) {
  const TimerId id{delay_ms, ++counter_};
  append({id, now, repeats, std::move(callback)});
  return id;
}

void TimerLists::remove(TimerId id) {
  const auto place = places_.extract(id.serial);
  if (!place) return;
  List& list = lists_.at(id.delay_ms);
  list.timers.erase(place.mapped());
  if (list.timers.empty()) {
    ranking_.erase(list.rank);
    lists_.erase(id.delay_ms);
  }
}

std::optional<QueuedCallback> TimerLists::take_due(std::uint64_t now, std::uint64_t restart_at) {
  while (!ranking_.empty() && *next_expiry() <= now) {
    const std::uint64_t delay_ms = ranking_.begin()->second;
    List& list = lists_.at(delay_ms);
    Timer& first = list.timers.begin()->second;
    if (first.started + delay_ms > now) {
      rank(delay_ms, list, first.started + delay_ms);
      continue;
    }
    Timer due = std::move(first);
    remove(due.id);
    if (due.repeats) append({due.id, restart_at, true, due.callback});
    return std::move(due.callback);
  }
  return std::nullopt;
}

std::optional<std::uint64_t> TimerLists::next_expiry() const {
  if (ranking_.empty()) return std::nullopt;
  return ranking_.begin()->first.first;
}

void TimerLists::append(Timer timer) {
  const std::uint64_t delay_ms = timer.id.delay_ms;
  List& list = lists_[delay_ms];
  if (list.timers.empty()) rank(delay_ms, list, timer.started + delay_ms);
  const std::uint64_t place = ++counter_;
  places_[timer.id.serial] = place;
  list.timers.emplace(place, std::move(timer));
}

void TimerLists::rank(std::uint64_t delay_ms, List& list, std::uint64_t expiry) {
  ranking_.erase(list.rank);
  list.rank = {expiry, ++counter_};
  ranking_[list.rank] = delay_ms;
}

}  // namespace looplab
