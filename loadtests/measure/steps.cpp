#include "loadtests/measure/steps.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "common/interrupt.h"
#include "loadtests/measure/first_request.h"
#include "loadtests/measure/machine.h"
#include "loadtests/measure/same_server.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/harm.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kUsualConnections = 8;
constexpr int kMostAttempts = 3;
constexpr double kSlowestProbeRate = 1;
constexpr Duration kLongestBacklog = 120s;

}  // namespace

Steps::Steps(const Plan& plan, Workload workload, Instant began, Progress progress)
    : plan_{plan},
      workload_{std::move(workload)},
      began_{began},
      progress_{std::move(progress)},
      probing_{plan.probing},
      threshold_ms_{plan.budget_ms.value_or(kUsualThresholdMs)},
      quick_ms_{std::max(threshold_ms_, kUsualThresholdMs)} {
  for (Route& route : workload_.routes) route.find_address();
  workload_.health.find_address();
  HealthCheck& check = probing_.health = find_health_check(workload_.health, plan.trust);
  if (workload_.routes.empty()) return;
  const Target& loaded = workload_.routes.front().request().target;
  if (check.doubt.empty() && are_different_servers(loaded, check.reached)) {
    check.doubt = fmt::format(
        "the health check at {} is not on the server that was loaded, {}; give "
        "--health one that is",
        check.reached.origin(), loaded.origin());
  }
}

std::vector<FirstRequest> Steps::send_first_requests() {
  std::vector<FirstRequest> firsts;
  for (Route& route : workload_.routes) {
    auto [first, excerpt, sent] = send_first_request(route, plan_.expected, probing_);
    first.began_s = to_seconds(sent - began_);
    if (was_interrupted()) throw Interrupted{};
    if (!excerpt.empty()) progress_(fmt::format("{} replied: {}", route.name, excerpt));
    first_latency_ms_ = std::max(first_latency_ms_, first.latency_ms);
    first_blocked_ms_ = std::max(first_blocked_ms_, first.health.max_ms);
    if (!first.problem.empty() && !is_listening(workload_.health)) first.recovery = Recovery::gone;
    firsts.push_back(std::move(first));
    if (firsts.back().recovery == Recovery::gone) break;
  }
  return firsts;
}

Figures Steps::rest(Duration duration) {
  Probing probing = probing_;
  probing.duration = duration;
  const bool only_probes = workload_.routes.empty();
  progress_(fmt::format("{} for {:g} s",
                        only_probes ? "Probing " + workload_.health.without_secrets() : "No load",
                        to_seconds(duration)));
  const OtherWork other_work;
  Figures figures = measure(probing, nullptr);
  if (only_probes) return figures;
  figures.machine_busy = other_work.share_of_all_cores();
  // A server is well when it is as it was at rest, however good or bad that was.
  const ProbeFigures& health = figures.health;
  quick_ms_ =
      std::max({quick_ms_, 3 * health.p50_ms, 3 * figures.fresh.p50_ms, 1.5 * health.p99_ms});
  return figures;
}

void Steps::learn_from(const Steps& other) {
  probing_.rate = std::min(probing_.rate, other.probing_.rate);
  quick_ms_ = other.quick_ms_;
}

// With a rate: room for four seconds' requests, and for twice what a slow route keeps in flight.
Figures Steps::load(double rate) {
  const double wanted =
      std::max(std::min(4 * rate, 256.0), std::min(2 * rate * first_latency_ms_ / 1000, 1000.0));
  const std::size_t connections = plan_.connections > 0 ? plan_.connections
                                  : rate > 0 ? static_cast<std::size_t>(std::ceil(wanted))
                                             : kUsualConnections;
  return load(rate, probing_.duration, connections);
}

Figures Steps::load_flat_out_briefly() {
  const double within_a_second =
      std::clamp<double>(1000 / (first_blocked_ms_ + 1), 1, kUsualConnections);
  return load(0, 1s, static_cast<std::size_t>(within_a_second));
}

Figures Steps::load(double rate, Duration duration, std::size_t connections) {
  const LoadPlan load{.routes = workload_.routes,
                      .expected = plan_.expected,
                      .greeting = greeting(),
                      .connections = connections,
                      .rate = rate,
                      .duration = duration,
                      .patience = probing_.patience,
                      .uses_wrk = plan_.uses_wrk};
  // Once requests queue, a probe may wait for the rest of one turn and all of the next, and each
  // turn serves every connection.
  const bool can_queue = rate == 0 || rate * first_blocked_ms_ / 1000 > 0.5;
  const double turn_ms = first_blocked_ms_ * static_cast<double>(can_queue ? connections : 1);
  Probing probing = probing_;
  probing.duration = duration;
  probing.longest_wait = std::min(from_ms(2.5 * turn_ms), duration);

  progress_(fmt::format("Loading {} for {:g} s: {}", workload_.name, to_seconds(duration),
                        describe_pace(rate, connections)));
  Figures figures = measure(probing, &load);
  if (figures.load.seconds == 0) throw Interrupted{};
  return figures;
}

Figures Steps::measure(const Probing& asked, const LoadPlan* load) {
  for (int attempt = 1;; ++attempt) {
    Probing probing = asked;
    probing.rate = probing_.rate;
    Round round = measure_round(probing, load);
    Figures& figures = round.figures;
    figures.began_s = to_seconds(round.began - began_);
    if (load) figures.recovery = recover_from(figures.load);

    // Load from elsewhere cannot be had again.
    const bool can_repeat = attempt < kMostAttempts && !workload_.routes.empty() &&
                            !was_interrupted() && figures.recovery <= Recovery::recovered;
    if (!can_repeat) return std::move(figures);
    if (prober_fell_behind(figures, threshold_ms_)) {
      progress_("looplab itself fell behind, so it measures that again");
    } else if (!slow_down_for(figures, load == nullptr)) {
      return std::move(figures);
    }
  }
}

bool Steps::slow_down_for(const Figures& round, bool is_at_rest) {
  const ProbeFigures& health = round.health;
  // Some limiters answer 503. But so does a sick server, so that is tried only at rest, and once.
  const bool may_be_limited = health.failures.contains("status 503") &&
                              5 * health.failed > health.sent && health.failed < health.sent;
  const bool is_queueing =
      health.p50_ms > threshold_ms_ &&
      health.p50_ms > 3 * std::ranges::min(health.samples, {}, &Sample::latency_ms).latency_ms;
  const bool is_too_much =
      is_at_rest && probing_.rate == plan_.probing.rate && (may_be_limited || is_queueing);
  if (probing_.rate <= kSlowestProbeRate || !(was_rate_limited(round) || is_too_much)) return false;

  probing_.rate = std::max(probing_.rate / 10, kSlowestProbeRate);
  progress_(fmt::format(
      "The probes may be too much for the check, so it measures again with {:g} a second",
      probing_.rate));
  const Instant deadline = Clock::now() + probing_.patience;
  do {
    std::this_thread::sleep_for(1s);
  } while (!is_success(status_of_health(probing_.health.named)) && Clock::now() < deadline &&
           !was_interrupted());
  return true;
}

Recovery Steps::recover_from(const LoadFigures& load) const {
  // What wrk abandoned drains at the rate that it saw. What never came back may still be queued.
  const double abandoned_s =
      load.ok_per_s > 0 ? static_cast<double>(load.in_flight_at_end) / load.ok_per_s : 0;
  const double queued_ms = static_cast<double>(load.failed_as(kNeverAnswered)) * first_blocked_ms_;
  Probing probing = probing_;
  probing.patience += std::min(from_ms(1.5 * queued_ms), kLongestBacklog);
  return wait_for_recovery(probing, from_seconds(1.25 * abandoned_s), from_ms(quick_ms_));
}

// The health request is harmless, and any answer to it shows that a connection was accepted.
Message Steps::greeting() const {
  const Target& check = probing_.health.reached;
  const Target& loaded = workload_.routes.front().request().target;
  if (check.origin() == loaded.origin()) return Request{check}.to_message();
  return Request{Target::parse(loaded.origin() + check.path(), {.accepts_any = true})}.to_message();
}

}  // namespace looplab::loadtests
