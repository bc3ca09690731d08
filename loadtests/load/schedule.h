#pragma once

#include <deque>
#include <optional>

#include "loadtests/load/ticker.h"
#include "loadtests/results/latency_counts.h"
#include "server/loop/awaitables.h"
#include "server/loop/task.h"

namespace looplab::loadtests {

// When to send. With a rate, requests fall due whatever the replies do (an open loop), and wait
// here if no connection is free. Without one, a request is due whenever a connection asks.
class Schedule {
 public:
  Schedule(Loop& loop, double rate, Instant start, Duration duration);

  // Waits for the next request, and gives when it was due. Gives nothing once the load is over.
  Task<std::optional<Instant>> next();

  // Ends the load, and gives up on the requests that are due and still have no connection.
  void end();
  bool has_handed_out_all() const { return handed_out_ == total_; }

  // For each of those: when it was due.
  void for_each_unsent(const std::function<void(Instant due)>& visit) const;

  // How late the schedule itself was: this thread's doing, and not the server's.
  const LatencyCounts& lateness() const { return lateness_; }

 private:
  std::uint64_t tick_of(std::uint64_t request) const;
  Instant due_time_of(std::uint64_t request) const { return start_ + period_ * tick_of(request); }
  void on_tick(Instant due);

  const double rate_;
  const Instant start_;
  const Instant end_;
  const Duration period_;
  const std::uint64_t total_;
  std::uint64_t fallen_due_ = 0;
  std::uint64_t handed_out_ = 0;
  std::deque<Promise*> waiting_;  // first in, first out, so that no connection goes stale
  bool has_ended_ = false;
  LatencyCounts lateness_;
  std::optional<Ticker> ticker_;
};

}  // namespace looplab::loadtests
