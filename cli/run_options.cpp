#include "cli/run_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/run_routes.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::cli {
namespace {

using namespace loadtests;

constexpr std::chrono::seconds kUsualDuration = 5s;

void check_combination(const RunOptions& options) {
  const bool has_routes = !options.urls.empty() || !options.requests_file.empty();
  refuse_if(!has_routes && options.health.empty(),
            "name a URL to load, or --requests FILE, or only --health URL to probe it");
  refuse_if(!has_routes && options.health.starts_with('/'),
            "with no route, --health needs a whole URL");
  refuse_if(
      !has_routes && (options.rate > 0 || options.finds_rate || options.mixes || options.uses_wrk),
      "--rate, --find-rate, --mix and --wrk need a URL to load, or --requests FILE");
  refuse_if(options.urls.empty() && (!options.method.empty() || !options.body_file.empty()),
            "-X and --body go with URLs; in a --requests file, each command has its own");
  refuse_if(options.finds_rate && options.max_p99 == 0ms,
            "--find-rate needs a budget to keep within, such as --max-p99 100ms");
  refuse_if(options.finds_rate && (options.rate > 0 || options.rounds > 1),
            "--find-rate chooses the rates and the rounds; leave out --rate and --repeat");
  refuse_if(options.uses_wrk && (options.rate > 0 || options.finds_rate || options.mixes ||
                                 !options.expected_body.empty()),
            "wrk cannot do --rate, --find-rate, --mix or --expect-body; leave out --wrk");
  refuse_if(options.health.find_first_of(":/.") == std::string::npos && !options.health.empty() &&
                options.health != "localhost",
            "--health takes a path, such as /health, or a whole URL");
  refuse_if(options.probe_period < 10ms, "--probe-period must be at least 10ms");
  refuse_if(options.pid != 0 && threads::threads_of(options.pid).empty(),
            fmt::format("--pid is {}, and there is no such process", options.pid));
}

Workload mixed(const std::vector<Workload>& workloads) {
  Workload mix{kMixRun, {}, workloads.front().health};
  for (const Workload& workload : workloads) {
    mix.routes.push_back(workload.routes.front());
    refuse_if(
        mix.routes.back().request().target.origin() != mix.routes.front().request().target.origin(),
        "--mix loads one server, and these routes have different origins; run each apart");
  }
  return mix;
}

}  // namespace

void refuse_if(bool is_wrong, std::string_view advice) {
  if (is_wrong) throw std::runtime_error{std::string{advice}};
}

Plan make_plan(const RunOptions& options) {
  check_combination(options);
  Plan plan{.workloads = workloads_of(options),
            .probing = {.duration = options.duration > 0s ? options.duration : kUsualDuration,
                        .patience = options.patience,
                        .rate = options.probe_rate,
                        .liveness = {to_seconds(options.probe_period),
                                     to_seconds(options.probe_timeout), options.probe_failures}},
            .connections = options.connections,
            .rate = options.rate,
            .finds_rate = options.finds_rate,
            .uses_wrk = options.uses_wrk,
            .rounds = options.rounds,
            .blame_time = options.blame_time,
            .server_pid = options.pid};
  if (options.mixes) plan.workloads = {mixed(plan.workloads)};
  plan.screens = options.duration == 0s && plan.workloads.size() >= kManyRoutes &&
                 options.rounds == 1 && !options.finds_rate && !options.uses_wrk &&
                 options.rate == 0;
  if (options.max_p99 > 0ms) plan.budget_ms = to_ms(options.max_p99);
  return plan;
}

Facts settings_of(const Plan& plan) {
  std::set<std::string> methods;
  std::set<std::string> header_names;
  std::set<std::string> mixed_routes;
  std::set<int> statuses;
  bool expects_body = false;
  std::size_t body_size = 0;
  for (const Workload& workload : plan.workloads) {
    for (const Route& route : workload.routes) {
      methods.insert(route.request().method);
      body_size += route.request().body.view().size();
      statuses.insert(route.expected.statuses.begin(), route.expected.statuses.end());
      expects_body |= !route.expected.body_text.empty();
      if (workload.name == kMixRun) mixed_routes.insert(route.name);
      for (const Headers::Header& header : route.request().target.headers)
        header_names.insert(header.name);
    }
  }
  for (const char* usual : {"Host", "User-Agent", "Accept"}) header_names.erase(usual);
  const auto listed = [](const auto& items) { return fmt::to_string(fmt::join(items, ", ")); };
  const bool is_paced = plan.rate > 0 || plan.finds_rate;
  Facts settings{
      {"connections", plan.connections > 0          ? std::to_string(plan.connections)
                      : is_paced || methods.empty() ? ""
                                                    : "8"},
      {"rate", plan.finds_rate ? "searched for"
               : plan.rate > 0 ? fmt::format("{:g} a second", plan.rate)
                               : ""},
      {"duration", fmt::format("{}s", plan.probing.duration / 1s)},
      {"rounds", std::to_string(plan.rounds)},
      {"load by", methods.empty() ? ""
                  : plan.uses_wrk ? "wrk"
                                  : "looplab"},
      {"method", listed(methods)},
      {"header names", listed(header_names)},
      {"body size", body_size > 0 ? fmt::format("{} bytes", body_size) : ""},
      {"mix", listed(mixed_routes)},
      {"expected statuses", listed(statuses)},
      {"expected body", expects_body ? "a given text" : ""},
      {"health path", plan.workloads.front().health.path()},
      {"probe rate",
       plan.probing.rate == Probing{}.rate ? "" : fmt::format("{:g} a second", plan.probing.rate)}};
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

}  // namespace looplab::cli
