#include <sys/wait.h>

#include <cmath>
#include <set>

#include "cli/background_errors.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "common/child_process.h"
#include "common/foreground_process.h"
#include "loadtests/measure/machine.h"
#include "loadtests/report/result_report.h"
#include "loadtests/report/watch_words.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/wording.h"
#include "watch/cpu_profile.h"
#include "watch/ranking.h"
#include "watch/watcher.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

constexpr Duration kTimeToPrintOnceStopped = 2s;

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
  explicit Announcer(BackgroundErrors& errors) : errors_{errors} {}

  void operator()(const watch::LoopStall& stall) {
    constexpr double kLastingMs = 1000;
    if (!stall.has_ended && stall.length_ms < kLastingMs) return;
    const char* why = stall.is_for_want_of_cpu ? ", for want of a CPU"
                      : stall.blockers.empty() && !stall.has_ended
                          ? ", by code that can be named only once it returns"
                          : "";
    const std::string blocker =
        stall.blockers.empty() ? why : watch::identity_of(stall.blockers[0]);
    if (!told_.emplace(blocker, stall.has_ended).second) return;
    const std::string heading = fmt::format("looplab: the loop {} for {}{}.",
                                            stall.has_ended ? "was blocked" : "has been blocked",
                                            format_ms(stall.length_ms), why);
    errors_.write(BlockerList{heading, watch::rank_blockers({stall}, 0)}.to_text());
  }

 private:
  BackgroundErrors& errors_;
  std::set<std::pair<std::string, bool>> told_;  // the blocker, and whether its stall had ended
};

void add_findings(Result& result, watch::Watched& watched, int ending,
                  std::optional<Instant> stopped_at) {
  for (watch::LoopStall& stall : watched.stalls)
    stall.at_ms -= to_ms(result.began.time_since_epoch());
  if (watched.saw_program) result.startup = watch::rank_blockers(watched.startup, 0);
  if (watched.saw_end_of_startup)
    result.blocking = watch::rank_blockers(watched.stalls, to_ms(Clock::now() - result.began));
  if (ending != 0 && !stopped_at)
    result.server_ending =
        describe_ending(WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending));
  // How a process ends once it has been told to is no crash.
  std::erase_if(watched.gaps, [&](const watch::Gap& gap) {
    return gap.kind == watch::Gap::Kind::crashed &&
           (stopped_at ? gap.at_ms > to_ms(stopped_at->time_since_epoch()) : ending != 0);
  });
}

struct Ending {
  ExitStatus own;
  int of_program;  // as waitpid gives it
  bool was_stopped;
};

Ending watch_and_report(const Options& options) {
  std::optional<double> max_stall_ms;
  if (options.max_stall > 0s) max_stall_ms = to_ms(options.max_stall);
  const double threshold_ms = std::min(to_ms(options.threshold), max_stall_ms.value_or(INFINITY));
  Result result = begin_result({{"threshold", fmt::format("{:g} ms", threshold_ms)}});
  result.began = Clock::now();

  BackgroundErrors errors;
  watch::Watcher watcher{
      {threshold_ms, !options.cpu_profile.empty()}, options.command, Announcer{errors}};
  ForegroundProcess program{options.command, watcher.environment()};
  watcher.start();
  const int ending = program.wait();
  watch::Watched watched = watcher.finish();

  add_findings(result, watched, ending, program.asked_to_stop_at());
  result.verdict = word_watch_verdict(result, judge_watch(result, watched.gaps, max_stall_ms),
                                      watched.gaps, max_stall_ms.value_or(threshold_ms));
  const Report report = watch_report(result);
  const ExitStatus status =
      save({{options.out, to_json(result)},
            {options.html, report.to_html()},
            {options.cpu_profile, watch::to_cpu_profile(watched.stalls)}},
           max_stall_ms ? exit_status_of(result.verdict.outcome) : ExitStatus::ok);
  const Ending outcome{status, ending, program.asked_to_stop_at().has_value()};

  errors.write('\n' + report.to_text());
  const Instant deadline = Clock::now() + kTimeToPrintOnceStopped;
  while (!errors.has_written_all() && !(program.asked_to_stop_at() && Clock::now() > deadline))
    program.take_signal(2ms);
  return outcome;
}

ExitStatus run_watched(const Options& options) {
  if (options.command.empty())
    throw std::runtime_error{"name the program after --, as in: looplab watch -- npm start"};
  if (options.threshold < 10ms || (options.max_stall > 0s && options.max_stall < 10ms))
    throw std::runtime_error{
        "stalls under 10ms cannot be measured; raise --threshold or --max-stall"};
  check_outputs({options.out, options.html, options.cpu_profile});
  const auto [status, ending, was_stopped] = watch_and_report(options);
  // A broken budget outranks the program's own failure, and that outranks the rest. A gate's server
  // is meant to be stopped.
  const bool is_gates_to_say =
      status == ExitStatus::verdict_failed || (was_stopped && options.max_stall > 0s);
  return is_gates_to_say || ending == 0 ? status : static_cast<ExitStatus>(pass_on(ending));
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
  return [options] { return run_watched(*options); };
}

}  // namespace looplab::cli
