#include "watch/attribution.h"

#include <algorithm>

namespace looplab::watch {
namespace {

constexpr double kSmallestShareOfStall = 0.03;

std::string main_request(const LoopStall& stall) {
  std::map<std::string, double> shares;
  for (const Blocker& blocker : stall.blockers) {
    if (2 * (shares[blocker.request] += blocker.blocked_ms) > stall.length_ms)
      return blocker.request;
  }
  return "";
}

}  // namespace

LoopStall explain(const Evidence& evidence, Explainer& explainer, const WatchSettings& settings) {
  LoopStall stall{{evidence.at_ms, evidence.length_ms}, 0, evidence.has_ended, {}, evidence.time};
  stall.is_final = evidence.is_final;
  explainer.share_out(evidence, stall, settings.keeps_samples);
  // With a core to run on, this turn would have been no stall.
  const double waiting_ms = evidence.time.ms_on(threads::Cause::waiting_for_cpu);
  stall.is_for_want_of_cpu = 2 * waiting_ms > evidence.length_ms &&
                             evidence.length_ms - waiting_ms < settings.threshold_ms;
  std::erase_if(stall.blockers, [&](const Blocker& blocker) {
    return stall.is_for_want_of_cpu ||
           blocker.blocked_ms < std::min(kSmallestShareOfStall * evidence.length_ms, 50.0);
  });
  std::ranges::stable_sort(stall.blockers, std::greater{}, &Blocker::blocked_ms);
  stall.request = main_request(stall);
  return stall;
}

}  // namespace looplab::watch
