#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <utility>

#include "server/loop/callback.h"

namespace looplab {

// Names a timer so that it can be cleared. The default value names none.
struct TimerId {
  std::uint64_t delay_ms = 0;
  std::uint64_t serial = 0;
};

// Node's timer bookkeeping: one first-in, first-out list per delay, and the lists in order of
// expiry. A list runs until its next timer is not due, so after a block two 5 ms timers both
// fire before a 10 ms timer that was due between them. Times are the loop's, in milliseconds.
// Only `add` allocates, so running out of memory loses no timer that was already set.
class TimerLists {
 public:
  TimerId add(std::uint64_t delay_ms, std::uint64_t now, bool repeats, QueuedCallback callback);
  void remove(TimerId id) noexcept;

  // The next timer due at `now`, or null. One that repeats is started again, from `restart_at`.
  std::shared_ptr<const QueuedCallback> take_due(std::uint64_t now,
                                                 std::uint64_t restart_at) noexcept;

  std::optional<std::uint64_t> next_expiry() const;

 private:
  using Rank = std::pair<std::uint64_t, std::uint64_t>;  // expiry, then age to break ties

  struct Timer {
    TimerId id;
    std::uint64_t started;
    bool repeats;
    std::shared_ptr<const QueuedCallback> callback;  // shared, as a running one may clear itself
  };

  struct List {
    Rank rank;
    std::list<Timer> timers;
  };

  void rerank(List& list, std::uint64_t expiry);

  std::map<std::uint64_t, List> lists_;    // by delay
  std::map<Rank, std::uint64_t> ranking_;  // the delay of each list, soonest first
  std::map<std::uint64_t, std::list<Timer>::iterator> by_serial_;
  std::uint64_t counter_ = 0;
};

}  // namespace looplab
