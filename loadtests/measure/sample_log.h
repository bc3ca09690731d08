#pragma once

#include <atomic>
#include <deque>

#include "loadtests/client/reply.h"
#include "loadtests/results/samples.h"

namespace looplab::loadtests {

// A probe's samples, in the order in which they fell due.
class SampleLog {
 public:
  // Past `most_kept`, the oldest are counted and then thinned, so that a soak needs no more memory.
  explicit SampleLog(std::size_t most_kept = SIZE_MAX) : most_kept_{most_kept} {}

  void date_from(Instant origin) { origin_ = origin; }

  // Call it as the probe is sent. Gives the index to end it by.
  std::size_t begin(Instant due, Instant now = Clock::now());
  void end(std::size_t index, Instant due, const Reply& reply);

  std::size_t unanswered() const { return unanswered_.size(); }
  // Of the oldest unanswered probe. Any thread may ask.
  Duration longest_wait() const {
    return std::max(Clock::now() - waiting_since_.load(), Duration{});
  }
  ProbeFigures figures();

 private:
  void fold(std::size_t count, std::size_t stretch);
  std::size_t count_to_fold() const;

  const std::size_t most_kept_;
  Instant origin_;
  ProbeFigures folded_;
  std::size_t stretch_ = 1;                    // how many samples each of those stands for
  std::deque<Sample> recent_;                  // the first has the index `folded_.sent`
  std::map<std::size_t, Instant> unanswered_;  // when each was sent
  std::atomic<Instant> waiting_since_ = Instant::max();
};

}  // namespace looplab::loadtests
