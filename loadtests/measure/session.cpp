#include "loadtests/measure/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/interrupt.h"
#include "loadtests/measure/first_request.h"
#include "loadtests/measure/rate_search.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/judgement.h"
#include "loadtests/verdict/liveness.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kUsualConnections = 8;
constexpr double kHighestRate = 1e6;

std::string url_of(const Target& target) { return target.origin() + target.path_and_query; }

auto find_check(const std::vector<HealthCheck>& checks, const Target& target) {
  return std::ranges::find(checks, url_of(target),
                           [](const HealthCheck& check) { return url_of(check.named); });
}

}  // namespace

Session::Session(Plan plan, Result begun, const ServerProcess* server, Progress progress)
    : plan_{std::move(plan)},
      result_{std::move(begun)},
      server_{server},
      progress_{std::move(progress)} {
  result_.budget_ms = plan_.budget_ms;
  result_.liveness_probe = plan_.probing.liveness;
  for (Workload& workload : plan_.workloads) {
    for (Route& route : workload.routes) route.find_address();
    if (find_check(health_checks_, workload.health) != health_checks_.end()) continue;
    workload.health.find_address();
    health_checks_.push_back(find_health_check(workload.health, plan_.trust));
  }
}

Result Session::measure() {
  try {
    if (send_first_requests()) measure_rounds();
  } catch (const std::runtime_error& error) {
    result_.stopped_early = error.what();
  }
  if (const auto ending = server_ ? server_->how_it_ended() : std::nullopt) {
    result_.stopped_early = "the server " + *ending;
  }
  return std::move(result_);
}

bool Session::send_first_requests() {
  bool are_all_good = true;
  for (Workload& workload : plan_.workloads) {
    for (Route& route : workload.routes) {
      const auto [figures, excerpt] =
          send_first_request(route, plan_.expected, probing_of(workload));
      if (was_interrupted()) throw Interrupted{};
      result_.first_requests.push_back(figures);
      if (!excerpt.empty()) progress_(fmt::format("{} replied: {}", route.name, excerpt));
      if (!figures.problem.empty()) are_all_good = false;
    }
  }
  return are_all_good;
}

// Rounds are interleaved, so that a slow spell of the machine falls on every route alike.
void Session::measure_rounds() {
  for (int round = 0; round < plan_.rounds; ++round) {
    if (plan_.rounds > 1) progress_(fmt::format("Round {} of {}", round + 1, plan_.rounds));
    std::set<std::string> rested;
    for (Workload& workload : plan_.workloads) {
      if (rested.insert(idle_name_of(workload)).second) measure_idle(workload);
      if (workload.routes.empty()) continue;
      if (plan_.finds_rate) {
        find_safe_rate(workload);
        continue;
      }
      const Round loaded = apply_load(workload, plan_.rate, plan_.probing.duration);
      save(workload, workload.name, loaded);
      wait_until_well(workload, loaded);
    }
  }
}

void Session::find_safe_rate(Workload& workload) {
  const Duration duration = plan_.probing.duration;
  const Round flat_out = apply_load(workload, 0, 1s);
  wait_until_well(workload, flat_out);

  RateSearch search{0.9 * flat_out.figures.load.ok_per_s, 1 / to_seconds(duration), kHighestRate};
  std::vector<Trial> curve;
  while (const std::optional<double> rate = search.next()) {
    const Round round = apply_load(workload, *rate, duration);
    const Figures& figures = round.figures;
    const std::optional<std::string> problem = why_rate_is_unsafe(figures, *plan_.budget_ms);
    progress_("  " + problem.value_or("safe: health p99 is " + format_ms(figures.health.p99_ms)));
    search.report(!problem);
    curve.insert(std::ranges::upper_bound(curve, *rate, {}, &Trial::rate),
                 {*rate, figures.load.ok_per_s, figures.health.p99_ms,
                  figures.load.p99_ms.value_or(0), problem.value_or("")});

    // The run's own figures are those of the highest safe rate, or else of the lowest tried.
    Run& run = result_.run_named(workload.name);
    if (!problem || search.safe_rate() == 0) {
      run = {{}, workload.name};
      save(workload, workload.name, round);
    }
    run.safe_rate = search.safe_rate();
    run.curve = curve;
    wait_until_well(workload, round);
  }
}

void Session::measure_idle(const Workload& workload) {
  const bool only_probes = workload.routes.empty();
  progress_(fmt::format("{} for {:g} s",
                        only_probes ? "Probing " + workload.health.without_secrets() : "No load",
                        to_seconds(plan_.probing.duration)));
  const Round round = measure_round(probing_of(workload), nullptr);
  // Ctrl-C is how a soak ends, and its one step is all that there is to keep.
  if (!was_interrupted() || (only_probes && round.figures.health.sent > 0)) {
    save(workload, only_probes ? workload.name : idle_name_of(workload), round);
  }
  if (was_interrupted()) throw Interrupted{};
}

Round Session::apply_load(Workload& workload, double rate, Duration duration) {
  Probing probing = probing_of(workload);
  probing.duration = duration;
  // The health request is harmless, and any answer to it shows that a connection was accepted.
  Request greeting{probing.health.reached};
  const Target& loaded = workload.routes.front().request().target;
  if (greeting.target.origin() != loaded.origin()) {
    greeting.target.headers = {};
    greeting.target.headers.add({"Host", loaded.host});
    greeting.target.path_and_query = greeting.target.path();
  }
  const LoadPlan load{.routes = workload.routes,
                      .expected = plan_.expected,
                      .greeting = greeting.to_message(),
                      .connections = connections_for(workload, rate),
                      .rate = rate,
                      .duration = duration,
                      .patience = probing.patience,
                      .uses_wrk = plan_.uses_wrk};
  // A probe may wait for the rest of one turn and all of the next, each serving every connection.
  const double block_ms = slowest_first_request(workload).health.max_ms;
  const bool can_queue = rate == 0 || rate * block_ms > 500;
  probing.longest_wait =
      from_ms(2.5 * block_ms * static_cast<double>(can_queue ? load.connections : 1));
  probing.longest_wait = std::min(probing.longest_wait, duration);
  progress_(fmt::format("Loading {} for {:g} s: {}", workload.name, to_seconds(duration),
                        describe_pace(load.rate, load.connections)));
  Round round = measure_round(probing, &load);
  if (was_interrupted()) throw Interrupted{};
  return round;
}

void Session::save(const Workload& workload, const std::string& run_name, const Round& round) {
  Run& run = result_.run_named(run_name);
  run.health_url = workload.health.without_secrets();
  if (run.has_load()) {
    const Target& target = workload.routes.front().request().target;
    run.url = workload.routes.size() == 1 ? target.without_secrets() : target.origin();
  }
  const Liveness liveness = judge_liveness(round.figures, plan_.probing.liveness);
  if (!run.liveness || liveness.restart > run.liveness->restart) run.liveness = liveness;
  run.add_round(round.figures, to_ms(round.ended - round.began));
}

void Session::wait_until_well(const Workload& workload, const Round& round) {
  const Run& idle = *result_.find(idle_name_of(workload));
  const bool has_ended = server_ && server_->how_it_ended();
  if (!has_ended && wait_for_recovery(probing_of(workload), round,
                                      std::max(idle.health.p50_ms, idle.fresh.p50_ms)))
    return;
  throw std::runtime_error{
      fmt::format("the server was gone or still slow {:g} s after the load on {}; if it is "
                  "only slow, lower -c or raise --patience",
                  to_seconds(plan_.probing.patience), workload.name)};
}

Probing Session::probing_of(const Workload& workload) const {
  Probing probing = plan_.probing;
  probing.health = *find_check(health_checks_, workload.health);
  return probing;
}

std::string Session::idle_name_of(const Workload& workload) const {
  const auto index = find_check(health_checks_, workload.health) - health_checks_.begin();
  return index == 0 ? kIdleRun : fmt::format("{} #{}", kIdleRun, index + 1);
}

const FirstRequest& Session::slowest_first_request(const Workload& workload) const {
  return *std::ranges::max_element(result_.first_requests, {}, [&](const FirstRequest& first) {
    return std::ranges::count(workload.routes, first.route, &Route::name) > 0 ? first.latency_ms
                                                                              : -1;
  });
}

// Room for four seconds' requests, and for twice as many as a slow route keeps in flight by itself.
std::size_t Session::connections_for(const Workload& workload, double rate) const {
  if (plan_.connections > 0) return plan_.connections;
  if (rate == 0) return kUsualConnections;
  const double slowest_s = slowest_first_request(workload).latency_ms / 1000;
  const double wanted = std::max(std::min(4 * rate, 256.0), std::min(2 * rate * slowest_s, 1000.0));
  return static_cast<std::size_t>(std::ceil(wanted));
}

}  // namespace looplab::loadtests
