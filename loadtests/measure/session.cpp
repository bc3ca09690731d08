#include "loadtests/measure/session.h"

#include <algorithm>

#include "common/interrupt.h"
#include "loadtests/measure/rate_search.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/blame.h"
#include "loadtests/verdict/doubts.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/liveness.h"
#include "loadtests/verdict/verdict.h"

namespace looplab::loadtests {
namespace {

constexpr double kHighestRate = 1e6;
constexpr Duration kClosingRest = 2s;
constexpr int kMostTimeOverPlanned = 3;

bool ended_badly(const Figures& round) {
  return round.recovery > Recovery::recovered || round.health.down_at_ms;
}

// Further steps would only measure what this one left behind.
void stop_unless_well(const Figures& round) {
  if (was_interrupted()) throw Interrupted{};
  if (round.recovery == Recovery::gone || round.health.down_at_ms)
    throw std::runtime_error{"the server died"};
  if (round.recovery == Recovery::still_unwell)
    throw std::runtime_error{"the server did not recover"};
}

}  // namespace

Session::Session(const Plan& plan, Result begun, Progress progress)
    : plan_{plan}, result_{std::move(begun)}, progress_{std::move(progress)} {
  result_.budget_ms = plan.budget_ms;
  result_.liveness_probe = plan.probing.liveness;
  result_.began = Clock::now();
  for (const Workload& workload : plan.workloads)
    workloads_.emplace_back(plan, workload, result_.began, progress_);
}

Result Session::measure() {
  try {
    send_first_requests();
    const Instant began = Clock::now();
    measure_planned_rounds();
    if (!plan_.finds_rate) test_blame(began + kMostTimeOverPlanned * (Clock::now() - began));
    take_closing_rest();
  } catch (const std::runtime_error& error) {
    result_.stopped_early = error.what();
  }
  return std::move(result_);
}

void Session::send_first_requests() {
  std::vector<FirstRequest>& firsts = result_.first_requests;
  for (Steps& steps : workloads_) {
    std::ranges::move(steps.send_first_requests(), std::back_inserter(firsts));
    if (!firsts.empty() && firsts.back().recovery == Recovery::gone) break;
  }
  if (std::ranges::any_of(firsts,
                          [](const FirstRequest& first) { return !first.problem.empty(); })) {
    throw std::runtime_error{"a first request got no good reply"};
  }
}

// Rounds are interleaved, so that a slow spell of the machine falls on every route alike.
void Session::measure_planned_rounds() {
  for (int number = 1; number <= plan_.rounds; ++number) {
    if (plan_.rounds > 1) progress_(fmt::format("Round {} of {}", number, plan_.rounds));
    for (Steps& steps : workloads_) {
      const Workload& workload = steps.workload();
      if (workload.routes.empty()) {
        // Ctrl-C is how a soak ends, and its one step is all that there is to keep.
        const Figures round = steps.rest(plan_.probing.duration);
        if (round.health.sent > 0) save(steps, workload.name, round);
        if (was_interrupted()) return;
        continue;
      }
      if (&steps == &first_on_same_check(steps)) {
        const Run& idle = save(steps, idle_name_of(steps), rest(steps, plan_.probing.duration));
        stop_unless_well(idle.rounds.back());
        if (2 * idle.health.failed > idle.health.sent)
          throw std::runtime_error{"the health check fails with no load"};
      }
      steps.learn_from(first_on_same_check(steps));
      if (plan_.finds_rate) {
        find_safe_rate(steps);
      } else {
        stop_unless_well(save(steps, workload.name, steps.load(plan_.rate)).rounds.back());
      }
    }
  }
}

void Session::find_safe_rate(Steps& steps) {
  const std::string& name = steps.workload().name;
  const Figures flat_out = steps.load_flat_out_briefly();
  if (ended_badly(flat_out)) save(steps, name, flat_out);
  stop_unless_well(flat_out);

  RateSearch search{0.9 * flat_out.load.ok_per_s, 1 / to_seconds(plan_.probing.duration),
                    kHighestRate};
  std::vector<Trial> curve;
  while (const std::optional<double> rate = search.next()) {
    const Figures round = steps.load(*rate);
    const std::optional<std::string> problem = why_rate_is_unsafe(round, *plan_.budget_ms);
    progress_("  " + problem.value_or("safe: health p99 was " + format_ms(round.health.p99_ms)));
    search.report(!problem);
    curve.insert(std::ranges::upper_bound(curve, *rate, {}, &Trial::rate),
                 {*rate, round.load.ok_per_s, round.health.p99_ms, round.load.p99_ms.value_or(0),
                  problem.value_or("")});

    // The run's own figures are those of the highest safe rate, or else of the lowest tried.
    Run& run = result_.run_named(name);
    if (!problem || search.safe_rate() == 0 || ended_badly(round)) {
      run = {{}, name};
      save(steps, name, round);
    }
    run.safe_rate = search.safe_rate();
    run.curve = curve;
    stop_unless_well(round);
  }
}

// Alternates load and rest, for as long as that could change what is blamed.
void Session::test_blame(Instant deadline) {
  const auto has_time = [&] { return Clock::now() + plan_.probing.duration <= deadline; };
  const auto retest = [&](const std::string& run_name, const Figures& round) {
    result_.run_named(run_name).add_retest(round);
    stop_unless_well(round);
  };
  for (bool is_first = true; has_time(); is_first = false) {
    std::vector<Steps*> suspects;
    std::set<Steps*> resting;
    for (Steps& steps : workloads_) {
      if (steps.workload().routes.empty()) return;
      const bool is_suspect = needs_retest(result_, *result_.find(steps.workload().name));
      if (is_suspect) suspects.push_back(&steps);
      if (is_suspect || needs_retest(result_, *result_.find(idle_name_of(steps))))
        resting.insert(&first_on_same_check(steps));
    }
    if (resting.empty()) return;
    if (is_first)
      progress_("The harm could be chance, or a timer, so it goes on to test the blame");
    bool is_settled = !suspects.empty();
    for (Steps* steps : suspects) {
      if (has_time()) retest(steps->workload().name, steps->load(plan_.rate));
      if (needs_retest(result_, *result_.find(steps->workload().name))) is_settled = false;
    }
    for (Steps* steps : resting) {
      if (has_time() && !is_settled)
        retest(idle_name_of(*steps), rest(*steps, plan_.probing.duration));
    }
  }
}

// Work that a request puts off, such as a debounced flush, may come only once the load has ended.
// And one server may have died while another was being measured.
void Session::take_closing_rest() {
  const bool would_pass = judge(result_).outcome == Outcome::pass;
  for (Steps& steps : workloads_) {
    if (steps.workload().routes.empty() || &steps != &first_on_same_check(steps)) continue;
    if (!would_pass && !steps.workload().health.refuses_connections()) continue;
    const Figures round = rest(steps, std::min<Duration>(plan_.probing.duration, kClosingRest));
    result_.run_named(idle_name_of(steps)).add_retest(round);
    stop_unless_well(round);
  }
}

Figures Session::rest(Steps& steps, Duration duration) {
  Figures round = steps.rest(duration);
  if (round.duration_s < to_seconds(duration)) throw Interrupted{};
  return round;
}

Run& Session::save(const Steps& steps, const std::string& run_name, const Figures& round) {
  const Workload& workload = steps.workload();
  Run& run = result_.run_named(run_name);
  run.health_url = workload.health.without_secrets();
  if (!run.is_idle()) run.doubt_about_check = steps.doubt_about_check();
  if (run.has_load()) {
    const Target& target = workload.routes.front().request().target;
    run.url = workload.routes.size() == 1 ? target.without_secrets() : target.origin();
  }
  if (steps.probe_rate() != plan_.probing.rate) {
    result_.settings["probe rate"] = fmt::format("{:g} a second, slowed down", steps.probe_rate());
  }
  const Liveness liveness = judge_liveness(round, plan_.probing.liveness);
  if (!run.liveness || liveness.restart > run.liveness->restart) run.liveness = liveness;
  run.add_round(round);
  return run;
}

Steps& Session::first_on_same_check(const Steps& steps) {
  const auto url_of = [](const Steps& each) { return each.workload().health.without_secrets(); };
  return *std::ranges::find(workloads_, url_of(steps), url_of);
}

std::string Session::idle_name_of(const Steps& steps) {
  int number = 0;
  for (Steps& each : workloads_) {
    if (&each == &first_on_same_check(each)) ++number;
    if (&each == &first_on_same_check(steps)) break;
  }
  return number == 1 ? kIdleRun : fmt::format("{} #{}", kIdleRun, number);
}

}  // namespace looplab::loadtests
