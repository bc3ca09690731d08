#include "loadtests/verdict/watch_verdict.h"

#include "loadtests/results/wording.h"
#include "loadtests/verdict/verdict.h"

namespace looplab::loadtests {

Verdict judge_watch(const Result& result, const WatchLimits& limits) {
  const Blocking& blocking = result.blocking;
  const std::string longest = "the longest stall was " + format_ms(blocking.longest_stall_ms);
  const std::string watched = fmt::format("in {:.1f} s of watching", blocking.watched_ms / 1000);
  const std::optional<double> budget_ms = limits.max_stall_ms;
  Verdict verdict;
  if (!result.startup.blockers) {
    conclude(verdict, Outcome::unproven,
             "no Node process was watched. The command has to run Node 20 or later, as this user, "
             "without --permission, and pass NODE_OPTIONS on to it.");
  } else if (budget_ms && blocking.longest_stall_ms > *budget_ms) {
    conclude(verdict, Outcome::fail,
             fmt::format("{}, over the budget of {:g} ms.", longest, *budget_ms));
  } else if (!result.stopped_early.empty()) {
    conclude(verdict, Outcome::unproven, result.stopped_early + '.');
  } else if (!blocking.blockers) {
    conclude(verdict, Outcome::unproven,
             "the program ended during its start-up, before it listened or waited.");
  } else if (budget_ms) {
    conclude(verdict, Outcome::pass,
             fmt::format("no stall after start-up was over {:g} ms, {}.", *budget_ms, watched));
  } else {
    conclude(verdict, Outcome::measured,
             blocking.has_stalls()
                 ? longest + '.'
                 : fmt::format("no stall reached {:g} ms, {}.", limits.threshold_ms, watched));
  }
  return verdict;
}

}  // namespace looplab::loadtests
