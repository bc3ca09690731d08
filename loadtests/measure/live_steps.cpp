// The steps of a measurement, on a real server. They deal with trouble of the prober's own making,
// by slowing down or by measuring again.

#include <algorithm>
#include <cmath>
#include <thread>

#include "common/interrupt.h"
#include "loadtests/measure/find_server.h"
#include "loadtests/measure/first_request.h"
#include "loadtests/measure/machine.h"
#include "loadtests/measure/steps.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kUsualConnections = 8;
constexpr int kMostAttempts = 3;
constexpr double kSlowestProbeRate = 1;
constexpr Duration kLongestBacklog = 120s;
constexpr Duration kLongestIdle = 4s;  // of a probe's connection; Node and uvicorn close one at 5 s

// What is known of the server behind a health check, which several workloads may share.
struct Server {
  double probe_rate = 0;
  std::optional<threads::ServerLoops> loops;  // unless it is on another machine
  double usual_ms = 0;                        // of a probe at rest
  std::optional<double> well_ms;              // an answer within this is as good as at rest
};

class LiveSteps final : public Steps {
 public:
  LiveSteps(const Plan& plan, Workload workload, std::shared_ptr<Server> server, Instant began,
            Progress progress)
      : plan_{plan},
        workload_{std::move(workload)},
        server_{std::move(server)},
        began_{began},
        progress_{std::move(progress)} {
    for (Route& route : workload_.routes) route.find_address();
    workload_.health.find_address();
    check_ = find_health_check(workload_.health);
    if (!server_->loops) server_->loops = find_loops(check_.reached, plan);
    if (workload_.routes.empty() || !check_.doubt.empty()) return;
    if (are_different_servers(loaded(), check_.reached)) {
      check_.doubt = fmt::format(
          "the health check at {} is not on the server that was loaded, {}; give --health one that "
          "is",
          check_.reached.origin(), loaded().origin());
    }
  }

  std::string doubt_about_check() const override { return check_.doubt; }
  double probe_rate() const override { return server_->probe_rate; }
  bool refuses_connections() const override { return workload_.health.refuses_connections(); }

  std::vector<FirstRequest> send_first_requests() override {
    std::vector<FirstRequest> firsts;
    for (Route& route : workload_.routes) {
      if (route.needs_token()) route.token->fetch_first();
      auto [first, excerpt, sent, may_be_unwell] = send_first_request(route, probing_for({}));
      if (first.problem.empty()) good_routes_.push_back(route);
      if (was_interrupted()) throw Interrupted{};
      if (!excerpt.empty()) progress_(fmt::format("{} replied: {}", route.name, excerpt));
      first_latency_ms_ = std::max(first_latency_ms_, first.latency_ms);
      first_blocked_ms_ = std::max(first_blocked_ms_, first.health.max_ms);
      conclude(first, sent, may_be_unwell);
      firsts.push_back(std::move(first));
      if (firsts.back().ended_badly()) break;
    }
    return firsts;
  }

  Figures rest(Duration duration) override {
    const bool only_probes = workload_.routes.empty();
    progress_(fmt::format("{} for {:g} s",
                          only_probes ? "Probing " + workload_.health.without_secrets() : "No load",
                          to_seconds(duration)));
    const OtherWork other_work;
    Figures figures = measure_until_sound(probing_for(duration), nullptr);
    if (only_probes) return figures;
    figures.machine_busy = other_work.share_of_all_cores();
    // A server is well when it is as it was at rest, however good or bad that was.
    server_->usual_ms = figures.health.p50_ms;
    server_->well_ms =
        std::max({server_->well_ms.value_or(kUsualBudgetMs), budget_ms(), 3 * figures.health.p50_ms,
                  3 * figures.fresh.p50_ms, 1.5 * figures.health.p99_ms});
    return figures;
  }

  Figures load(double rate) override {
    return load(load_plan(rate, plan_.probing.duration, connections_for(rate)));
  }

  Figures screen(double rate, Duration duration) override {
    const LoadPlan load = load_plan(rate, duration, connections_for(rate));
    Round round = measure_round(probing_for(duration), &load);
    if (was_interrupted()) throw Interrupted{};
    conclude(round.figures, round.began, is_harmed(round.figures, budget_ms()));
    return std::move(round.figures);
  }

  Figures load_flat_out_briefly() override {
    const double within_a_second =
        std::clamp<double>(1000 / (first_blocked_ms_ + 1), 1, kUsualConnections);
    return load(load_plan(0, 1s, static_cast<std::size_t>(within_a_second)));
  }

  // It is never measured again, since a choice among attempts could favour one side of the coin.
  Figures load_and_rest(double rate, const RoundPair& pair) override {
    LoadPlan load = load_plan(rate, from_seconds(pair.round_s), pair.connections);
    load.uses_wrk = false;  // which counts in whole seconds
    Probing probing = probing_for(from_seconds(pair.spacing_s + pair.round_s));
    probing.load_delay = from_seconds(pair.loaded_at_s());
    probing.longest_wait = from_seconds(std::max(pair.spacing_s - pair.round_s, pair.round_s));
    Round round = measure_round(probing, &load);
    if (was_interrupted()) throw Interrupted{};
    conclude(round.figures, round.began, false);
    return std::move(round.figures);
  }

 private:
  const Target& loaded() const { return workload_.routes.front().request().target; }
  double budget_ms() const { return plan_.budget_ms.value_or(kUsualBudgetMs); }

  Probing probing_for(Duration duration) const {
    Probing probing = plan_.probing;
    probing.health = check_;
    probing.duration = duration;
    probing.rate = server_->probe_rate;
    probing.loops = server_->loops ? &*server_->loops : nullptr;
    const double harmful_ms = std::min(budget_ms(), 1000 * probing.liveness.timeout_s);
    probing.worrying_wait = from_ms(std::min((server_->usual_ms + harmful_ms) / 2, harmful_ms));
    return probing;
  }

  // With a rate: room for four seconds' requests, and for twice what a slow route keeps in flight.
  std::size_t connections_for(double rate) const {
    if (plan_.connections > 0) return plan_.connections;
    if (rate == 0) return kUsualConnections;
    return static_cast<std::size_t>(std::ceil(std::max(
        std::min(4 * rate, 256.0), std::min(2 * rate * first_latency_ms_ / 1000, 1000.0))));
  }

  LoadPlan load_plan(double rate, Duration duration, std::size_t connections) {
    // The health request is harmless, and any answer to it shows that a connection was accepted.
    const Target& check = check_.reached;
    const Request greeting{check.origin() == loaded().origin()
                               ? check
                               : Target::parse(loaded().origin() + check.path(), loaded().trust)};
    return {.routes = good_routes_,
            .greeting = greeting.to_message(),
            .connections = connections,
            .rate = rate,
            .duration = duration,
            .patience = plan_.probing.patience,
            .uses_wrk = plan_.uses_wrk};
  }

  Figures load(const LoadPlan& load) {
    // Once requests queue, a probe may wait for the rest of one turn and all of the next, and each
    // turn serves every connection.
    const bool can_queue = load.rate == 0 || load.rate * first_blocked_ms_ / 1000 > 0.5;
    const double turn_ms =
        first_blocked_ms_ * static_cast<double>(can_queue ? load.connections : 1);
    Probing probing = probing_for(load.duration);
    probing.longest_wait = std::clamp(from_ms(2.5 * turn_ms), Probe::kUsualWait,
                                      std::min(load.duration, kLongestIdle));

    progress_(fmt::format("Loading {} for {:g} s: {}", workload_.name, to_seconds(load.duration),
                          describe_pace(load.rate, load.connections)));
    Figures figures = measure_until_sound(probing, &load);
    if (figures.load.seconds == 0) throw Interrupted{};
    return figures;
  }

  Figures measure_until_sound(Probing probing, const LoadPlan* load) {
    for (int attempt = 1;; ++attempt) {
      probing.rate = server_->probe_rate;
      Round round = measure_round(probing, load);
      Figures& figures = round.figures;
      conclude(figures, round.began, load != nullptr);

      // Load from elsewhere cannot be had again.
      const bool can_repeat = attempt < kMostAttempts && !workload_.routes.empty() &&
                              !was_interrupted() && !figures.ended_badly();
      if (!can_repeat) return std::move(figures);
      if (prober_fell_behind(figures, budget_ms())) {
        progress_("looplab itself fell behind, so it measures that again");
      } else if (!slow_down_for(figures, load == nullptr)) {
        return std::move(figures);
      }
    }
  }

  bool slow_down_for(const Figures& round, bool is_at_rest) {
    const ProbeFigures& health = round.health;
    // Some limiters answer 503. But so does a sick server, so that is tried only at rest, and once.
    const bool may_be_limited = health.failures.contains("status 503") &&
                                5 * health.failed > health.sent && health.failed < health.sent;
    const bool is_queueing =
        health.p50_ms > budget_ms() &&
        health.p50_ms > 3 * std::ranges::min(health.samples, {}, &Sample::latency_ms).latency_ms;
    double& rate = server_->probe_rate;
    const bool is_too_much =
        is_at_rest && rate == plan_.probing.rate && (may_be_limited || is_queueing);
    if (rate <= kSlowestProbeRate || !(was_rate_limited(round) || is_too_much)) return false;

    rate = std::max(rate / 10, kSlowestProbeRate);
    progress_(fmt::format(
        "The probes may be too much for the check, so it measures again with {:g} a second", rate));
    const Instant deadline = Clock::now() + plan_.probing.patience;
    do {
      std::this_thread::sleep_for(1s);
    } while (!is_success(status_of_health(check_.named)) && Clock::now() < deadline &&
             !was_interrupted());
    return true;
  }

  // Dates a step, and finds out how the server is after it, if there is any doubt.
  void conclude(Figures& step, Instant began, bool may_be_unwell) {
    for (const Route& route : workload_.routes) {
      const std::string problem = route.needs_token() ? route.token->take_problem() : "";
      if (!problem.empty()) progress_("The token was not renewed, as " + problem);
    }
    step.began_s = to_seconds(began - began_);
    if (!server_->loops) step.loop.obstacle = threads::Obstacle::remote;
    const bool ended_unanswered =
        !step.health.samples.empty() && step.health.samples.back().status == 0;
    if (!may_be_unwell && !ended_unanswered && !step.down_at_ms()) return;

    // What wrk abandoned drains at the rate that it saw. What never came back may still be queued.
    const LoadFigures& load = step.load;
    const double abandoned_s =
        load.ok_per_s > 0 ? static_cast<double>(load.in_flight_at_end) / load.ok_per_s : 0;
    const double queued_ms =
        static_cast<double>(load.failed_as(kNeverAnswered)) * first_blocked_ms_;
    Probing probing = probing_for({});
    probing.patience += std::min(from_ms(1.5 * queued_ms), kLongestBacklog);
    const auto on_silence = [this](Duration left) {
      progress_(fmt::format("The server is silent. In {:.0f} s more, Kubernetes would restart it",
                            std::ceil(to_seconds(left))));
    };
    const double well_ms = server_->well_ms.value_or(1000 * probing.liveness.timeout_s);
    wait_for_recovery(step, began, probing,
                      {from_seconds(1.25 * abandoned_s), from_ms(well_ms), on_silence});
  }

  const Plan& plan_;
  Workload workload_;
  const std::shared_ptr<Server> server_;
  const Instant began_;
  const Progress progress_;
  std::vector<Route> good_routes_;  // whose first request got a good reply
  HealthCheck check_;
  double first_latency_ms_ = 0;  // of the slowest first request
  double first_blocked_ms_ = 0;  // the longest that a probe waited behind one
};

}  // namespace

Connect connect_to_servers(const Plan& plan, Instant began, const Progress& progress) {
  return [&plan, began, progress, servers = std::map<std::string, std::shared_ptr<Server>>{}](
             const Workload& workload) mutable {
    std::shared_ptr<Server>& server = servers[workload.health.without_secrets()];
    if (!server) server = std::make_shared<Server>(Server{plan.probing.rate});
    return std::make_unique<LiveSteps>(plan, workload, server, began, progress);
  };
}

}  // namespace looplab::loadtests
