#include "loadtests/report/watch_words.h"

#include "common/child_process.h"
#include "common/text.h"
#include "loadtests/report/finding_words.h"
#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

constexpr char kHowToBeWatched[] =
    "The command has to run Node 20.16 or later, without --permission or a tight ulimit -v, or an "
    "asyncio loop in Python 3.10 or later, without -I, -E or -S. It has to pass NODE_OPTIONS, "
    "PYTHONPATH and LOOPLAB_WATCH on.";

std::string describe_failure(const Result& result) {
  return "the program " + result.server_ending + '.';
}

std::string describe_still_running(const Result& result) {
  return result.stopped_early + " when this was saved. If it has ended since, looplab was killed.";
}

std::string describe_reason(const Result& result, WatchJudgement::Reason reason,
                            const std::vector<watch::Gap>& gaps, double limit_ms) {
  const Blocking& blocking = result.blocking;
  const std::string longest = "the longest stall was " + format_ms(blocking.longest_stall_ms);
  const std::string watched = fmt::format("in {:.1f} s of watching", blocking.watched_ms / 1000);
  switch (reason) {
    using enum WatchJudgement::Reason;
    case over_budget:
      return fmt::format("{}, over the budget of {:g} ms.", longest, limit_ms);
    case has_gap:
      return describe(gaps.front());
    case not_watched:
      return fmt::format("no event loop was watched. {}", kHowToBeWatched);
    case program_failed:
      return describe_failure(result);
    case only_started:
      return "the program ended during its start-up, before it listened or waited.";
    case still_running:
      return describe_still_running(result);
    case within_budget:
      return fmt::format("no stall after start-up was over {:g} ms, {}.", limit_ms, watched);
    case seen:
      return blocking.has_stalls()
                 ? longest + '.'
                 : fmt::format("no stall reached {:g} ms, {}.", limit_ms, watched);
  }
  return {};
}

}  // namespace

std::string describe(const watch::Gap& gap) {
  switch (gap.kind) {
    using enum watch::Gap::Kind;
    case not_installed:
      return fmt::format("the program ran unwatched, as looplab has nowhere to put its agent: {}.",
                         gap.detail);
    case unwatched:
      return fmt::format("{} (process {}) was not watched. {}", gap.detail, gap.process,
                         kHowToBeWatched);
    case lost_records:
      return fmt::format("some records of process {} were lost.", gap.process);
    case agent_stopped:
      return fmt::format("the records of process {} broke off while it ran on.", gap.process);
    case second_loop:
      return fmt::format("process {} serves from two event loops, and only one was watched.",
                         gap.process);
    case crashed:
      return fmt::format("process {}, which was listening, {}.", gap.process,
                         describe_ending(gap.status));
  }
  return {};
}

Verdict word_watch_verdict(const Result& result, const WatchJudgement& judgement,
                           const std::vector<watch::Gap>& gaps, double limit_ms) {
  constexpr std::size_t kMostGapsTold = 5;
  using enum WatchJudgement::Reason;
  Verdict verdict{
      judgement.outcome,
      headline_for(judgement.outcome, describe_reason(result, judgement.reason, gaps, limit_ms))};
  if (!result.server_ending.empty() && judgement.reason != program_failed)
    verdict.findings.push_back(capitalised(describe_failure(result)));
  if (!result.stopped_early.empty() && judgement.reason != still_running)
    verdict.findings.push_back(capitalised(describe_still_running(result)));
  for (std::size_t i = judgement.reason == has_gap ? 1 : 0;
       i < std::min(gaps.size(), kMostGapsTold); ++i)
    verdict.findings.push_back(capitalised(describe(gaps[i])));
  return verdict;
}

}  // namespace looplab::loadtests
