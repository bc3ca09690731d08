#include "loadtests/measure/fresh_probe.h"

#include "server/loop/awaitables.h"

namespace looplab::loadtests {

FreshProbe::FreshProbe(Loop& loop, const Target& target, const LivenessProbe& settings)
    : loop_{loop},
      target_{target},
      period_{std::min<Duration>(from_seconds(settings.period_s), 1s)},
      timeout_{from_seconds(settings.timeout_s)} {}

void FreshProbe::start(Instant origin, Duration duration) {
  log_.date_from(origin);
  ticker_.emplace(loop_, duration / period_, drifting(origin + 3ms, period_, 11, 5),
                  [this](Instant due) {
                    if (log_.unanswered() == 0)
                      take_sample(due);  // one at a time, like the kubelet
                  });
}

Task<> FreshProbe::take_sample(Instant due) {
  const std::size_t index = log_.begin(due);
  const std::stop_token stop = stop_.get_token();
  const KubeletAnswer answer = co_await ask_like_kubelet(loop_, target_, timeout_, stop);
  log_.end(index, due, answer.reply);
}

Task<ProbeFigures> FreshProbe::finish() {
  stop();
  stop_.request_stop();
  co_await immediate(loop_);  // for the tasks that this has ended
  ProbeFigures figures = log_.figures();
  figures.stalls.clear();  // one probe at a time cannot tell a stall from a slow check
  co_return figures;
}

}  // namespace looplab::loadtests
