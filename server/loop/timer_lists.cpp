#include "server/loop/timer_lists.h"

namespace looplab {

TimerId TimerLists::add(std::uint64_t delay_ms, std::uint64_t now, bool repeats,
                        QueuedCallback callback) {
  // Each new entry is made on the side and then moved in, so a failure changes nothing.
  const TimerId id{delay_ms, ++counter_};
  const Rank rank{now + delay_ms, id.serial};
  std::list<Timer> timer{{id, now, repeats, std::make_shared<QueuedCallback>(std::move(callback))}};
  decltype(by_serial_) serial_entry{{id.serial, timer.begin()}};
  decltype(ranking_) rank_entry{{rank, delay_ms}};
  List& list = lists_.try_emplace(delay_ms, List{rank}).first->second;

  if (list.timers.empty()) ranking_.merge(rank_entry);
  list.timers.splice(list.timers.end(), timer);
  by_serial_.merge(serial_entry);
  return id;
}

void TimerLists::remove(TimerId id) noexcept {
  const auto entry = by_serial_.extract(id.serial);
  if (!entry) return;
  List& list = lists_.at(id.delay_ms);
  list.timers.erase(entry.mapped());
  if (list.timers.empty()) {
    ranking_.erase(list.rank);
    lists_.erase(id.delay_ms);
  }
}

std::shared_ptr<const QueuedCallback> TimerLists::take_due(std::uint64_t now,
                                                           std::uint64_t restart_at) noexcept {
  while (!ranking_.empty() && *next_expiry() <= now) {
    const std::uint64_t delay_ms = ranking_.begin()->second;
    List& list = lists_.at(delay_ms);
    Timer& first = list.timers.front();
    if (first.started + delay_ms > now) {
      rerank(list, first.started + delay_ms);
      continue;
    }
    std::shared_ptr<const QueuedCallback> due = first.callback;
    if (first.repeats) {
      first.started = restart_at;
      list.timers.splice(list.timers.end(), list.timers, list.timers.begin());
    } else {
      remove(first.id);
    }
    return due;
  }
  return nullptr;
}

std::optional<std::uint64_t> TimerLists::next_expiry() const {
  if (ranking_.empty()) return std::nullopt;
  return ranking_.begin()->first.first;
}

void TimerLists::rerank(List& list, std::uint64_t expiry) {
  auto entry = ranking_.extract(list.rank);
  entry.key() = list.rank = {expiry, ++counter_};
  ranking_.insert(std::move(entry));
}

}  // namespace looplab
