#include <fmt/format.h>

#include <cmath>
#include <condition_variable>

#include "cli/commands.h"
#include "cli/live_outputs.h"
#include "cli/outputs.h"
#include "common/files.h"
#include "common/foreground_process.h"
#include "loadtests/measure/watch_record.h"
#include "loadtests/report/result_report.h"
#include "loadtests/results/result_file.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

constexpr Duration kUpdatePeriod = 500ms;
constexpr Duration kLongestUnsaved = 60s;  // with no news, so that the files show how long it was
constexpr Duration kTimeToPrintOnceStopped = 2s;

struct WatchOptions {
  bool is_gate() const { return max_stall > 0s; }

  Duration threshold = 50ms;
  Duration max_stall{};
  std::string out;
  std::string html;
  std::string cpu_profile;
  std::string log;
  std::string metrics;
  std::vector<std::string> command;
};

// Gives whether all were saved. Until the end there is no profile, and a pipe cannot be rewritten.
bool save_files(const WatchOptions& options, const WatchRecord& record, const Result& result,
                LiveOutputs& live) {
  const bool is_last = result.stopped_early.empty();
  bool saved_all = true;
  const auto save_as = [&](const std::string& path, const auto& make_content) {
    if (path.empty() || (is_stream(path) && !is_last)) return;
    const std::optional<std::string> problem = try_to_save({path, make_content()});
    if (problem) live.tell_once(*problem);
    saved_all &= !problem;
  };
  save_as(options.out, [&] { return to_json(result); });
  save_as(options.html, [&] { return watch_report(result).to_html(); });
  if (is_last) save_as(options.cpu_profile, [&] { return record.cpu_profile(); });
  return saved_all;
}

// On a thread of its own, so that a slow disk holds up no signal.
void keep_up_to_date(const WatchOptions& options, watch::Watcher& watcher, WatchRecord& record,
                     LiveOutputs& live, const std::stop_token& stop) try {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  for (Instant save_by = Clock::now(); !stop.stop_requested();) {
    watch::Watched watched = watcher.take();
    live.update(watched);
    const bool is_due = record.add(std::move(watched)) || Clock::now() >= save_by;
    live.announce(record.full_pools());
    if (is_due && !(options.out.empty() && options.html.empty())) {
      save_files(options, record, record.result({}), live);
      save_by = Clock::now() + kLongestUnsaved;
    }
    std::condition_variable_any{}.wait_for(lock, stop, kUpdatePeriod, [] { return false; });
  }
} catch (const std::exception& error) {  // which would end looplab, and the program with it
  live.tell_once(fmt::format("the files are not kept up to date: {}", error.what()));
}

// A pager may take its time, but a service has to end so that it can be restarted.
void print_report(const WatchOptions& options, const Result& result, LiveOutputs& live,
                  ForegroundProcess& program) {
  Report report = watch_report(result);
  for (BlockerList& list : report.blockers) list.quotes_source = live.may_quote_source();
  live.say('\n' + report.to_text());
  const Instant deadline = Clock::now() + kTimeToPrintOnceStopped;
  const auto is_in_haste = [&] { return program.asked_to_stop_at() || !options.log.empty(); };
  while (!live.has_written_all() && !(is_in_haste() && Clock::now() > deadline))
    program.take_signal(2ms);
}

struct Ending {
  ExitStatus own;
  ProgramEnding of_program;
};

Ending watch_and_report(const WatchOptions& options) {
  std::optional<double> max_stall_ms;
  if (options.is_gate()) max_stall_ms = to_ms(options.max_stall);
  const watch::WatchSettings settings{
      .threshold_ms = std::min(to_ms(options.threshold), max_stall_ms.value_or(INFINITY)),
      .keeps_samples = !options.cpu_profile.empty(),
      .names_requests = true};
  std::optional<HostAndPort> metrics;
  if (!options.metrics.empty()) metrics = parse_host_and_port(options.metrics);

  WatchRecord record{settings, max_stall_ms, options.command};
  LiveOutputs live{options.log, metrics};
  watch::Watcher watcher{settings, options.command, [&](const auto& stall) { live.add(stall); }};
  ForegroundProcess program{options.command, watcher.environment()};
  live.start();
  watcher.start();
  std::jthread updater{
      [&](const std::stop_token& stop) { keep_up_to_date(options, watcher, record, live, stop); }};
  const ProgramEnding ending{program.wait(), program.asked_to_stop_at()};
  updater = {};

  watch::Watched watched = watcher.finish();
  live.update(watched);
  record.add(std::move(watched));
  const Result result = record.result(ending);
  const bool saved_all = save_files(options, record, result, live);
  print_report(options, result, live, program);

  const ExitStatus status = max_stall_ms ? exit_status_of(result.verdict.outcome) : ExitStatus::ok;
  return {status == ExitStatus::ok && !saved_all ? ExitStatus::unusable : status, ending};
}

ExitStatus run_watched(const WatchOptions& options) {
  if (options.command.empty())
    throw std::runtime_error{"name the program after --, as in: looplab watch -- npm start"};
  if (options.threshold < 10ms || (options.is_gate() && options.max_stall < 10ms))
    throw std::runtime_error{
        "stalls under 10ms cannot be measured; raise --threshold or --max-stall"};
  const std::vector outputs{options.out, options.html, options.cpu_profile,
                            options.log == "-" ? "" : options.log};
  // A gate is run for its outputs, but a service matters more than they do.
  options.is_gate() ? check_outputs(outputs) : check_all_differ(outputs);

  const auto [status, ending] = watch_and_report(options);
  // A broken budget outranks the program's own failure, and that outranks the rest. A gate's server
  // is meant to be stopped.
  const bool is_gates_to_say =
      status == ExitStatus::verdict_failed || (ending.stopped_at && options.is_gate());
  return is_gates_to_say || ending.status == 0 ? status
                                               : static_cast<ExitStatus>(pass_on(ending.status));
}

}  // namespace

Action define_watch(Flags& flags) {
  const auto options = std::make_shared<WatchOptions>();
  flags.duration("--threshold", options->threshold, "A turn of the loop this long is a stall");
  flags.duration("--max-stall", options->max_stall, "Exit with 1 if a stall is longer than this");
  flags.text("--log", options->log, "Append a line of JSON for each stall; - is standard error");
  flags.text("--metrics", options->metrics, "Serve Prometheus metrics at this HOST:PORT");
  flags.text("--out", options->out, "Keep the result file here, up to date");
  flags.text("--html", options->html, "Keep the report here, up to date");
  flags.text("--cpuprofile", options->cpu_profile, "Write the stalls' samples here, for DevTools");
  flags.command(options->command, "The program to run, such as npm start");
  return [options] { return run_watched(*options); };
}

}  // namespace looplab::cli
