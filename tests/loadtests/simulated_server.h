#pragma once

#include <queue>
#include <random>

#include "loadtests/measure/session.h"
#include "loadtests/report/finding_words.h"
#include "loadtests/results/samples.h"

// One event loop on a simulated clock, for the real Session to measure. Times are in milliseconds.

namespace looplab::loadtests {

struct SimulatedRoute {
  std::string name;
  double blocks_ms = 0.05;
  double then_waits_ms = 40;  // off the loop
  std::uint64_t blocks_every = 1;
  double first_blocks_ms = 0;
};

class SimulatedServer {
 public:
  Result measure(std::uint32_t seed = 1) {
    std::ranges::sort(own_stalls, {}, &Stall::at_ms);
    for (const SimulatedRoute& route : routes) {
      const Request request{Target::parse("localhost" + route.name)};
      plan.workloads.push_back(
          {route.name, {{route.name, request}}, Target::parse("localhost/health")});
    }
    const Connect connect = [this](const Workload& workload) {
      return std::make_unique<RouteSteps>(
          *this, *std::ranges::find(routes, workload.name, &SimulatedRoute::name));
    };
    Result result = Session{plan, {}, connect, [](std::string_view) {}, seed}.measure();
    result.verdict = word_verdict(result, judge(result));
    return result;
  }

  double seconds_taken() const { return now_ / 1000; }

  Plan plan{.probing = {.duration = 5s}, .budget_ms = 100};
  std::vector<SimulatedRoute> routes;
  std::vector<Stall> own_stalls;
  double check_ms = 1;  // off the loop

 private:
  struct Traffic {
    double from = 0;
    double length = 0;
    std::uint64_t connections = 0;
  };

  // Serves work in the order in which it came, and gives when this piece is done.
  double serve(double arrival, double cost) {
    for (; next_stall_ < own_stalls.size() && own_stalls[next_stall_].at_ms <= arrival;
         ++next_stall_) {
      const Stall& stall = own_stalls[next_stall_];
      if (stall.at_ms < last_stall_ends_) continue;  // a timer that is late does not fire twice
      free_at_ = last_stall_ends_ = std::max(free_at_, stall.at_ms) + stall.length_ms;
    }
    return free_at_ = std::max(free_at_, arrival) + cost;
  }

  Figures run_round(double length, Traffic traffic, const std::function<double(double)>& request) {
    const double began = serve(serve(now_, 0) + 30, 0);  // connections are opened first
    Figures round{
        .wait_before_ms = began - now_ - 30, .began_s = began / 1000, .duration_s = length / 1000};
    std::priority_queue<double, std::vector<double>, std::greater<>> sends;
    for (std::uint64_t i = 0; i < traffic.connections; ++i) sends.push(began + traffic.from);
    std::vector<Sample> health;
    std::vector<Sample> fresh;
    now_ = began + length;
    for (int tick = 0; 10.0 * tick < length; ++tick) {
      const double at = 10.0 * tick;
      for (; !sends.empty() && sends.top() <= began + at; sends.pop()) {
        const double answered = request(sends.top());
        round.load.latencies.add(from_ms(answered - sends.top()));
        ++round.load.ok;
        now_ = std::max(now_, answered);
        if (answered < began + traffic.from + traffic.length) sends.push(answered);
      }
      const double latency = serve(began + at, 0) + check_ms - began - at;
      now_ = std::max(now_, began + at + latency);
      health.push_back({at, latency, 0, 200});
      if (tick % 100 == 50)
        fresh.push_back({at, std::min(latency, 1000.0), 0, latency > 1000 ? 0 : 200});
    }
    round.health = summarise(health);
    round.health.stalls = find_stalls(health);
    round.fresh = summarise(fresh);
    round.load.connections = traffic.connections;
    round.load.seconds = traffic.length / 1000;
    round.load.summarise();
    return round;
  }

  class RouteSteps final : public Steps {
   public:
    RouteSteps(SimulatedServer& server, const SimulatedRoute& route)
        : server_{server}, route_{route} {}

    std::vector<FirstRequest> send_first_requests() override {
      const double cost =
          std::max(route_.first_blocks_ms, route_.blocks_every == 1 ? route_.blocks_ms : 0);
      const auto once = [&](double at) { return server_.serve(at, cost) + route_.then_waits_ms; };
      return {{server_.run_round(cost + route_.then_waits_ms, {0, 0, 1}, once), route_.name}};
    }
    Figures rest(Duration duration) override { return server_.run_round(to_ms(duration), {}, {}); }
    Figures load(double /*rate*/) override {
      const double length = to_ms(server_.plan.probing.duration);
      Figures round = run(length, {0, length, 8});
      round.recovery = Recovery::recovered;
      server_.now_ += 550;
      return round;
    }
    Figures screen(double /*rate*/, Duration duration) override {
      return run(to_ms(duration), {0, to_ms(duration), 8});
    }
    Figures load_flat_out_briefly() override { return load(0); }
    Figures load_and_rest(double /*rate*/, const RoundPair& pair) override {
      return run(1000 * (pair.spacing_s + pair.round_s),
                 {1000 * pair.loaded_at_s(), 1000 * pair.round_s, pair.connections});
    }
    std::string doubt_about_check() const override { return ""; }
    double probe_rate() const override { return 100; }
    bool refuses_connections() const override { return false; }

   private:
    Figures run(double length, Traffic traffic) {
      return server_.run_round(length, traffic, [this](double at) {
        const double cost = ++requests_ % route_.blocks_every == 0 ? route_.blocks_ms : 0.05;
        return server_.serve(at, cost) + route_.then_waits_ms;
      });
    }

    SimulatedServer& server_;
    const SimulatedRoute& route_;
    std::uint64_t requests_ = 0;
  };

  double now_ = 0;
  double free_at_ = 0;
  double last_stall_ends_ = 0;
  std::size_t next_stall_ = 0;
};

}  // namespace looplab::loadtests
