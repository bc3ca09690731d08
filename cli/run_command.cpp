#include <memory>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/run_options.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "common/text.h"
#include "loadtests/measure/machine.h"
#include "loadtests/measure/session.h"
#include "loadtests/report/result_report.h"
#include "loadtests/results/result_file.h"
#include "loadtests/verdict/judgement.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

// Adds the gate's verdict to the report. A broken budget is news even from a spoilt measurement.
ExitStatus judge(const RunOptions& options, ResultReport& report) {
  const bool has_gate = options.max_p99 > 0ms;
  bool is_valid = report.result.stopped_early.empty() && !report.result.runs.empty();
  bool is_over_budget = false;
  for (const Run& run : report.result.runs) {
    if (why_invalid(run) || (has_gate && was_mostly_unanswered(run))) is_valid = false;
    const auto reason = has_gate ? why_over_budget(run, to_ms(options.max_p99)) : std::nullopt;
    if (!reason) continue;
    is_over_budget = true;
    report.findings.push_back(fmt::format("FAIL {}: {}.", run.name, *reason));
  }
  if (is_over_budget) return ExitStatus::verdict_failed;
  if (!is_valid) return ExitStatus::unusable;
  if (has_gate) {
    report.findings.push_back(fmt::format(
        "PASS: health p99 stayed within {:g} ms, and no probe failed.", to_ms(options.max_p99)));
  }
  return ExitStatus::ok;
}

void check_outputs(const RunOptions& options) {
  for (const std::string& path : {options.out, options.html}) {
    if (!path.empty()) check_can_write(path);
    check_differs(path, options.body_file);
    check_differs(path, options.requests_file);
  }
  check_differs(options.out, options.html);
}

Result measure(const RunOptions& options) {
  Plan plan = make_plan(options);
  Result begun = begin_result(settings_of(plan));
  if (plan.uses_wrk) begun.machine["wrk"] = wrk_version();
  check_outputs(options);

  defer_interrupts();
  std::optional<ServerProcess> server;
  if (!options.command.empty()) {
    std::vector<Target> health_checks;
    for (const Workload& workload : plan.workloads) health_checks.push_back(workload.health);
    eprint("Starting {}\n", printable(options.command.front()));
    server.emplace(options.command, health_checks, options.start_timeout);
  }
  const auto progress = [](std::string_view line) { eprint("{}\n", printable(line)); };
  Result result =
      Session{std::move(plan), std::move(begun), server ? &*server : nullptr, progress}.measure();
  if (const auto ending = server ? server->how_it_ended() : std::nullopt) {
    eprint("The server {}. {}\n", *ending, server->last_output());
  }
  return result;
}

ExitStatus measure_and_report(const RunOptions& options) {
  const Result result = measure(options);
  ResultReport report = run_report(result);
  const ExitStatus status = judge(options, report);

  eprint("\n");
  print("{}", report.to_text());
  if (!options.out.empty()) write_file_atomically(options.out, to_json(result));
  if (!options.html.empty()) write_file_atomically(options.html, report.to_html());
  return status;
}

void define_traffic(Flags& flags, RunOptions& options) {
  flags.texts("URL", options.urls, "Routes to load, one after another");
  flags.group("What to send");
  flags.text("--requests", options.requests_file, "File of curl commands, each one a route");
  flags.text("-X,--method", options.method, "For the URLs: GET, or POST with --body");
  flags.texts("-H,--header", options.headers, "A header for every route, as 'Name: value'");
  flags.text("--body", options.body_file, "File to send to the URLs; {{n}} in it counts up");
  flags.text("--expect-status", options.expected_statuses,
             "Good statuses, in place of any 2xx or 304");
  flags.text("--expect-body", options.expected_body, "Text that a good reply holds");
  flags.text("--cacert", options.trust.ca_file, "Trust the certificates in this file");
  flags.toggle("-k,--insecure", options.trust.accepts_any, "Accept any certificate");

  flags.group("How much");
  flags.rate("--rate", options.rate, 1e6, "Requests a second, whatever the replies do");
  flags.number("-c,--connections", options.connections, {1, 10'000},
               "Requests kept in flight (8); with a rate, the most");
  flags.whole_seconds("-d,--duration", options.duration, "How long each route is loaded");
  flags.number("--repeat", options.rounds, {1, 1000}, "Rounds, so that compare can give intervals");
  flags.toggle("--mix", options.mixes, "Load all routes at once");
  flags.toggle("--find-rate", options.finds_rate,
               "Find each route's highest rate within --max-p99");
  flags.toggle("--wrk", options.uses_wrk, "Have wrk make the load");
}

void define_health(Flags& flags, RunOptions& options) {
  flags.group("The health check");
  flags.text("--health", options.health, "URL or path to probe; /health on each route's origin");
  flags.duration("--max-p99", options.max_p99, "Exit with 1 if health p99 is over this");
  flags.rate("--probe-rate", options.probe_rate, 1000, "Health probes a second");
  flags.duration("--probe-period", options.probe_period, "Kubernetes' periodSeconds");
  flags.duration("--probe-timeout", options.probe_timeout, "Kubernetes' timeoutSeconds");
  flags.number("--probe-failures", options.probe_failures, {1, 100},
               "Kubernetes' failureThreshold");
  flags.duration("--patience", options.patience, "Wait for late replies, and for recovery");
  flags.duration("--start-timeout", options.start_timeout, "Wait for COMMAND to become healthy");
}

}  // namespace

Action define_run(Flags& flags) {
  const auto options = std::make_shared<RunOptions>();
  define_traffic(flags, *options);
  define_health(flags, *options);
  flags.group("Output");
  flags.text("--out", options->out, "Write the result file here");
  flags.text("--html", options->html, "Write the report here");
  flags.command(options->command, "Start this server first, and end it afterwards");
  return [options] { return measure_and_report(*options); };
}

}  // namespace looplab::cli
