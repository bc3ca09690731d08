#pragma once

#include <cstdint>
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
class TimerLists {
 public:
  struct Timer {
    TimerId id;
    std::uint64_t started = 0;
    bool repeats = false;
    QueuedCallback callback;
  };

  TimerId add(std::uint64_t delay_ms, std::uint64_t now, bool repeats, QueuedCallback callback);
  void remove(TimerId id);

  // The next timer due at `now`. One that repeats is started again, from `restart_at`.
  std::optional<QueuedCallback> take_due(std::uint64_t now, std::uint64_t restart_at);

  std::optional<std::uint64_t> next_expiry() const;

 private:
  using Rank = std::pair<std::uint64_t, std::uint64_t>;  // expiry, then age to break ties

  struct List {
    Rank rank;
    std::map<std::uint64_t, Timer> timers;  // by place in line
  };

  void append(Timer timer);
  void rank(std::uint64_t delay_ms, List& list, std::uint64_t expiry);

  std::map<std::uint64_t, List> lists_;            // by delay
  std::map<Rank, std::uint64_t> ranking_;          // the delay of each list, soonest first
  std::map<std::uint64_t, std::uint64_t> places_;  // each timer's place in line, by serial
  std::uint64_t counter_ = 0;
};

}  // namespace looplab
