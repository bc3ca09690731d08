#pragma once

#include <atomic>

#include "loadtests/client/reply.h"
#include "loadtests/results/samples.h"

namespace looplab::loadtests {

// A probe's samples, in the order in which they fell due.
class SampleLog {
 public:
  void date_from(Instant origin) { origin_ = origin; }

  // Call it as the probe is sent. Gives the index to end it by.
  std::size_t begin(Instant due) {
    samples_.push_back({.at_ms = as_saved(due - origin_), .late_ms = as_saved(Clock::now() - due)});
    unanswered_[samples_.size() - 1] = Clock::now();
    waiting_since_ = unanswered_.begin()->second;
    return samples_.size() - 1;
  }

  void end(std::size_t index, Instant due, const Reply& reply) {
    Sample& sample = samples_[index];
    sample.latency_ms = as_saved(reply.ended - due);
    sample.status = reply.status;
    sample.error = reply.failure;
    if (reply.waited_to_connect) ++on_new_connections_;
    unanswered_.erase(index);
    waiting_since_ = unanswered_.empty() ? Instant::max() : unanswered_.begin()->second;
  }

  std::size_t unanswered() const { return unanswered_.size(); }
  // Of the oldest unanswered probe. Any thread may ask.
  Duration longest_wait() const {
    return std::max(Clock::now() - waiting_since_.load(), Duration{});
  }
  ProbeFigures figures() { return summarise(std::move(samples_), on_new_connections_); }

 private:
  // To the microsecond, as the result file has them, so that all reports agree.
  static double as_saved(Duration time) {
    return to_ms(std::chrono::round<std::chrono::microseconds>(time));
  }

  Instant origin_;
  std::vector<Sample> samples_;
  std::map<std::size_t, Instant> unanswered_;  // when each was sent
  std::atomic<Instant> waiting_since_ = Instant::max();
  std::size_t on_new_connections_ = 0;
};

}  // namespace looplab::loadtests
