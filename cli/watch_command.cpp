#include <cmath>
#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/outputs.h"
#include "common/foreground_process.h"
#include "loadtests/measure/machine.h"
#include "loadtests/report/finding_words.h"
#include "loadtests/report/result_report.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/wording.h"
#include "watch/cpu_profile.h"
#include "watch/ranking.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

struct Options {
  Duration threshold = 50ms;
  Duration max_stall{};
  std::string out;
  std::string html;
  std::string cpu_profile;
  std::vector<std::string> command;
};

// Tells of each blocker once. Repeats are counted in the ranking.
class Announcer {
 public:
  void tell_news(NodeWatch& watch) {
    constexpr double kLastingMs = 1000;
    for (const LoopStall& stall : watch.read_news()) {
      if (stall.has_ended ? watch.is_in_startup(stall) : stall.length_ms < kLastingMs) continue;
      const std::string blocker = stall.blockers.empty() ? "" : identity_of(stall.blockers[0]);
      if (!told_.emplace(blocker, stall.has_ended).second) continue;
      const std::string heading = fmt::format(
          "looplab: the loop {} for {}{}.", stall.has_ended ? "was blocked" : "has been blocked",
          format_ms(stall.length_ms),
          blocker.empty() && !stall.has_ended ? ", in native code, which is named once it returns"
                                              : "");
      write_error(BlockerList{heading, rank_blockers({stall}, 0)}.to_text());
    }
  }

 private:
  std::set<std::pair<std::string, bool>> told_;  // the blocker, and whether its stall had ended
};

void add_findings(Result& result, const NodeWatch& watch) {
  std::vector<LoopStall> stalls = watch.stalls(false);
  for (LoopStall& stall : stalls) stall.at_ms -= to_ms(result.began.time_since_epoch());
  if (watch.saw_node()) result.startup = rank_startup(watch);
  if (watch.saw_end_of_startup())
    result.blocking = rank_blockers(stalls, to_ms(Clock::now() - result.began));
  if (!watch.failure().empty()) result.stopped_early = "the watcher failed: " + watch.failure();
}

// Returns looplab's own exit status, and the program's as waitpid gives it.
std::pair<ExitStatus, int> watch_and_report(const Options& options) {
  std::optional<double> max_stall_ms;
  if (options.max_stall > 0s) max_stall_ms = to_ms(options.max_stall);
  const double threshold_ms = std::min(to_ms(options.threshold), max_stall_ms.value_or(INFINITY));
  Result result = begin_result({{"threshold", fmt::format("{:g} ms", threshold_ms)}});
  result.began = Clock::now();
  NodeWatch watch{from_ms(threshold_ms), !options.cpu_profile.empty()};
  ForegroundProcess program{options.command, watch.environment()};
  Announcer announcer;
  std::optional<int> ending;
  while (!(ending = program.wait(20ms))) announcer.tell_news(watch);
  announcer.tell_news(watch);

  add_findings(result, watch);
  result.verdict = word_watch_verdict(result, judge_watch(result, max_stall_ms),
                                      max_stall_ms.value_or(threshold_ms));
  const Report report = watch_report(result);
  write_error('\n' + report.to_text());
  const ExitStatus status =
      save({{options.out, to_json(result)},
            {options.html, report.to_html()},
            {options.cpu_profile, to_cpu_profile(watch.stalls(false))}},
           max_stall_ms ? exit_status_of(result.verdict.outcome) : ExitStatus::ok);
  return {status, *ending};
}

ExitStatus watch(const Options& options) {
  if (options.command.empty())
    throw std::runtime_error{"name the program after --, as in: looplab watch -- npm start"};
  if (options.threshold < 10ms || (options.max_stall > 0s && options.max_stall < 10ms))
    throw std::runtime_error{
        "stalls under 10ms cannot be measured; raise --threshold or --max-stall"};
  check_outputs({options.out, options.html, options.cpu_profile});
  const auto [status, ending] = watch_and_report(options);
  // A broken budget outranks the program's own failure, and that outranks the rest.
  if (status == ExitStatus::verdict_failed || ending == 0) return status;
  return static_cast<ExitStatus>(pass_on(ending));
}

}  // namespace

Action define_watch(Flags& flags) {
  const auto options = std::make_shared<Options>();
  flags.duration("--threshold", options->threshold, "A turn of the loop this long is a stall");
  flags.duration("--max-stall", options->max_stall, "Exit with 1 if a stall is longer than this");
  flags.text("--out", options->out, "Write the result file here");
  flags.text("--html", options->html, "Write the report here");
  flags.text("--cpuprofile", options->cpu_profile, "Write the stalls' samples here, for DevTools");
  flags.command(options->command, "The program to run, such as npm start");
  return [options] { return watch(*options); };
}

}  // namespace looplab::cli
