#pragma once

#include <optional>
#include <stop_token>

#include "loadtests/load/ticker.h"
#include "loadtests/measure/health_check.h"
#include "loadtests/measure/sample_log.h"

namespace looplab::loadtests {

// Probes as the kubelet does, but every second or sooner, so that a short run sees what a probe at
// any moment would. Any more often, and its own connections would queue on a blocked server.
class FreshProbe {
 public:
  FreshProbe(Loop& loop, const Target& target, const LivenessProbe& settings);

  void start(Instant origin, Duration duration);
  void stop() { ticker_.reset(); }
  bool has_all_answers() const {
    return (!ticker_ || ticker_->has_finished()) && log_.unanswered() == 0;
  }
  Duration longest_wait() const { return log_.longest_wait(); }
  Task<ProbeFigures> finish();

 private:
  Task<> take_sample(Instant due);

  Loop& loop_;
  const Target& target_;
  const Duration period_;
  const Duration timeout_;
  SampleLog log_;  // whole, since the kubelet's probes are replayed from it
  std::stop_source stop_;
  std::optional<Ticker> ticker_;
};

}  // namespace looplab::loadtests
