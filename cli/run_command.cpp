#include <memory>
#include <random>
#include <thread>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/outputs.h"
#include "cli/run_options.h"
#include "common/interrupt.h"
#include "common/text.h"
#include "loadtests/measure/machine.h"
#include "loadtests/measure/server_process.h"
#include "loadtests/measure/session.h"
#include "loadtests/report/finding_words.h"
#include "loadtests/report/result_report.h"
#include "loadtests/report/watch_words.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/samples.h"
#include "loadtests/verdict/blockers_by_run.h"
#include "loadtests/verdict/thresholds.h"
#include "loadtests/verdict/verdict.h"
#include "watch/cpu_profile.h"
#include "watch/ranking.h"
#include "watch/watcher.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

constexpr Duration kTimeToLogLastStall = 200ms;

// A probe can wait for the rest of one turn and all of the next, so half the budget can break it.
double stall_threshold_ms(const Plan& plan) {
  return std::clamp(plan.budget_ms.value_or(kUsualBudgetMs) / 2, 10.0, kUsualBudgetMs);
}

// Those on the measured ports, and their children. A child with a port of its own is another
// server.
threads::Pids processes_behind_ports(const Plan& plan) {
  if (plan.server_pid != 0) return threads::with_descendants({plan.server_pid});
  std::set<std::uint16_t> ports;
  for (const Workload& workload : plan.workloads) {
    ports.insert(workload.health.port);
    for (const Route& route : workload.routes) ports.insert(route.request().target.port);
  }
  threads::Pids listeners;
  for (const std::uint16_t port : ports) listeners.merge(threads::processes_listening_on(port));
  threads::Pids family = threads::with_descendants(listeners);
  std::erase_if(family, threads::listens_on_a_port);
  family.merge(listeners);
  return family;
}

// A bundler beside the server has stalls too. The server is what listens on the measured ports,
// with the workers that listen through it. Behind a proxy, that could be any process that listens.
void keep_only_servers_stalls(watch::Watched& watched, const threads::Pids& on_ports) {
  threads::Pids server;
  std::ranges::set_intersection(watched.listeners, on_ports, std::inserter(server, server.end()));
  if (server.empty()) server = watched.listeners;
  const auto is_elsewhere = [&](const auto& seen) {
    return !server.empty() && !server.contains(static_cast<pid_t>(seen.process));
  };
  std::erase_if(watched.stalls, is_elsewhere);
  std::erase_if(watched.pools, is_elsewhere);
}

Result measure(const Plan& plan, Result begun) {
  const auto progress = [](std::string_view line) { eprint("{}\n", printable(line)); };
  begun.began = Clock::now();
  const Connect connect = connect_to_servers(plan, begun.began, progress);
  return Session{plan, std::move(begun), connect, progress, std::random_device{}()}.measure();
}

Result start_server_and_measure(const RunOptions& options, Plan& plan, Result begun,
                                watch::Watched& watched) {
  watch::Watcher watcher{{stall_threshold_ms(plan), !options.cpu_profile.empty()}, options.command};
  watcher.start();
  eprint("Starting {}\n", printable(options.command.front()));
  const ServerProcess server{options.command, watcher.environment(), plan, options.start_timeout};
  plan.command_pid = server.pid();
  threads::Pids on_ports = processes_behind_ports(plan);  // now as well, in case they die
  // Its sockets close a moment before its last process has gone.
  const auto tell_if_it_died = [&](bool seems_dead) {
    const std::optional<std::string> ending = server.how_it_ended(seems_dead ? 500ms : 0ms);
    if (ending) eprint("The server {}. {}\n", *ending, server.last_output());
    return ending.value_or("");
  };
  try {
    Result result = measure(plan, std::move(begun));
    result.server_ending = tell_if_it_died(!result.stopped_early.empty() && !was_interrupted());
    std::this_thread::sleep_for(kTimeToLogLastStall);
    on_ports.merge(processes_behind_ports(plan));
    watched = watcher.finish();
    keep_only_servers_stalls(watched, on_ports);
    if (watched.saw_program) {
      std::vector<watch::LoopStall> startup;
      std::ranges::copy_if(watched.stalls, std::back_inserter(startup),
                           &watch::LoopStall::is_startup);
      std::erase_if(watched.stalls, std::mem_fn(&watch::LoopStall::is_startup));
      result.startup = watch::rank_blockers(startup, 0);
      add_blockers(result, watched.stalls);
      add_pools(result, watched.pools);
    }
    return result;
  } catch (const std::runtime_error&) {
    tell_if_it_died(true);
    throw;
  }
}

// The files are written all the same, or those of an earlier run would pass for this one's.
ExitStatus report_failure_to_start(const RunOptions& options, Result result,
                                   const std::runtime_error& error) {
  const auto* server = dynamic_cast<const ServerDidNotStart*>(&error);
  eprint("looplab: {}{}\n", printable(error.what()), server ? ". " + server->output : "");
  if (was_interrupted()) return ExitStatus::unusable;
  result.stopped_early = error.what();
  result.verdict = word_verdict(result, judge(result));
  return save({{options.out, to_json(result)},
               {options.html, run_report(result).to_html()},
               {options.cpu_profile, watch::to_cpu_profile({})}},
              ExitStatus::unusable);
}

ExitStatus measure_and_report(const RunOptions& options) {
  Plan plan = make_plan(options);
  Result result = begin_result(settings_of(plan));
  result.server = plan.workloads.front().health.origin();
  result.command = describe_command(options.command);
  if (plan.uses_wrk) result.machine["wrk"] = wrk_version();
  check_outputs({options.out, options.html, options.cpu_profile},
                {options.body_file, options.requests_file});
  if (options.command.empty() && !options.cpu_profile.empty())
    throw std::runtime_error{"--cpuprofile needs to start the server: add -- node server.js"};

  defer_interrupts();
  watch::Watched watched;
  try {
    result = options.command.empty() ? measure(plan, result)
                                     : start_server_and_measure(options, plan, result, watched);
  } catch (const std::runtime_error& error) {
    return report_failure_to_start(options, std::move(result), error);
  }
  result.verdict = word_verdict(result, judge(result));
  thin_samples(result);
  if (!options.command.empty() && !watched.saw_program) {
    result.verdict.notes.emplace_back(
        "Naming lines needs Node or asyncio, and the command ran none that could be watched.");
  }
  for (const watch::Gap& gap : watched.gaps) {
    const bool is_news = gap.kind != watch::Gap::Kind::crashed || result.server_ending.empty();
    if (watched.saw_program && is_news)
      result.verdict.notes.push_back("Some stalls may be unnamed: " + describe(gap));
  }

  eprint("\n");
  const Report report = run_report(result);
  return deliver(report, options.as_markdown,
                 {{options.out, to_json(result)},
                  {options.html, report.to_html()},
                  {options.cpu_profile, watch::to_cpu_profile(watched.stalls)}},
                 exit_status_of(result.verdict.outcome));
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
  flags.text("--token-from", options.token_command,
             "A shell command that prints what {{token}} stands for");
  flags.text("--cacert", options.trust.ca_file, "Trust the certificates in this file");
  flags.toggle("-k,--insecure", options.trust.accepts_any, "Accept any certificate");

  flags.group("How much");
  flags.rate("--rate", options.rate, 1e6, "Requests a second, whatever the replies do");
  flags.number("-c,--connections", options.connections, {1, 10'000},
               "Requests kept in flight (8); with a rate, the most");
  flags.whole_seconds("-d,--duration", options.duration,
                      "How long each route is loaded (5s; less with ten or more)");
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
  flags.duration("--patience", options.patience,
                 "How long to wait for late replies and for recovery");
  flags.duration("--blame-time", options.blame_time,
                 "How long to test a route that is not shown to blame", Flags::Zero::allowed);
  flags.number("--pid", options.pid, {1, std::numeric_limits<pid_t>::max()},
               "The server's process, if it is behind a proxy or in a container");
  flags.duration("--start-timeout", options.start_timeout,
                 "How long COMMAND may take to become healthy");
}

}  // namespace

Action define_run(Flags& flags) {
  const auto options = std::make_shared<RunOptions>();
  define_traffic(flags, *options);
  define_health(flags, *options);
  flags.group("Output");
  flags.text("--out", options->out, "Write the result file here");
  flags.text("--html", options->html, "Write the report here");
  flags.text("--cpuprofile", options->cpu_profile, "Write COMMAND's stalls here, for DevTools");
  flags.toggle("--markdown", options->as_markdown, "Print Markdown, for a pull request");
  flags.command(options->command,
                "Start this server, and name the lines that block it if it is Node or Python");
  return [options] { return measure_and_report(*options); };
}

}  // namespace looplab::cli
