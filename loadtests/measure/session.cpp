#include "loadtests/measure/session.h"

#include <algorithm>
#include <utility>

#include "common/interrupt.h"
#include "loadtests/measure/blame_test.h"
#include "loadtests/measure/rate_search.h"
#include "loadtests/report/doubt_words.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/doubts.h"
#include "loadtests/verdict/experiment.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/liveness.h"
#include "loadtests/verdict/thresholds.h"
#include "loadtests/verdict/verdict.h"

namespace looplab::loadtests {
namespace {

constexpr double kHighestRate = 1e6;
constexpr Duration kScreening = 500ms;
constexpr Duration kClosingRest = 2s;

// Further steps would only measure what this one left behind.
void stop_unless_well(const Figures& step) {
  if (was_interrupted()) throw Interrupted{};
  if (step.recovery == Recovery::gone || step.down_at_ms())
    throw std::runtime_error{"the server died"};
  if (step.recovery == Recovery::frozen) throw std::runtime_error{"the server froze"};
  if (step.ended_badly()) throw std::runtime_error{"the server did not recover"};
}

Figures rest_in_full(Steps& steps, Duration duration) {
  Figures round = steps.rest(duration);
  if (round.duration_s < to_seconds(duration)) throw Interrupted{};
  return round;
}

}  // namespace

Session::Session(const Plan& plan, Result begun, const Connect& connect, Progress progress,
                 std::uint32_t seed)
    : plan_{plan}, result_{std::move(begun)}, progress_{std::move(progress)}, coin_{seed} {
  result_.budget_ms = plan.budget_ms;
  result_.liveness_probe = plan.probing.liveness;
  std::set<std::string> checks;
  for (const Workload& workload : plan.workloads) {
    Subject& subject = subjects_.emplace_back(Subject{workload, connect(workload)});
    if (workload.routes.empty() || !checks.insert(workload.health.without_secrets()).second)
      continue;
    subject.idle_name =
        checks.size() == 1 ? kIdleRun : fmt::format("{} #{}", kIdleRun, checks.size());
  }
}

Result Session::measure() {
  try {
    send_first_requests();
    measure_planned_rounds();
    if (plan_.screens) load_those_that_harmed();
    test_suspects();
    take_closing_rest();
  } catch (const std::runtime_error& error) {
    result_.stopped_early = error.what();
  }
  for (Run& run : result_.runs) {
    const Figures* harmed = harmed_figures(result_, run);
    if (harmed) run.cause = harmed->loop.time.main_cause();
    // Probes that failed for the prober's own trouble say nothing of the kubelet's.
    if ((harmed || run.failed_probes() == 0) &&
        (!plan_.screens || !run.rounds.front().is_brief() || run.rounds.front().ended_badly()))
      run.liveness = judge_liveness(run, result_.liveness_probe);
  }
  return std::move(result_);
}

void Session::send_first_requests() {
  std::vector<FirstRequest>& firsts = result_.first_requests;
  for (Subject& subject : subjects_) {
    const std::vector<FirstRequest> own = subject.steps->send_first_requests();
    subject.is_skipped =
        !own.empty() && std::ranges::none_of(own, &std::string::empty, &FirstRequest::problem);
    firsts.insert(firsts.end(), own.begin(), own.end());
    if (!firsts.empty()) stop_unless_well(firsts.back());
  }
  if (std::ranges::all_of(subjects_, &Subject::is_skipped))
    throw std::runtime_error{"a first request got no good reply"};
}

// Rounds are interleaved, so that a slow spell of the machine falls on every route alike.
void Session::measure_planned_rounds() {
  const Instant began = Clock::now();
  for (int number = 1; number <= plan_.rounds; ++number) {
    if (plan_.rounds > 1) progress_(fmt::format("Round {} of {}", number, plan_.rounds));
    for (const Subject& subject : subjects_) {
      const auto& [workload, steps, idle_name, is_skipped] = subject;
      if (!idle_name.empty()) {
        const Run& idle = save(subject, idle_name, rest_in_full(*steps, plan_.probing.duration));
        stop_unless_well(idle.rounds.back());
        if (2 * idle.health.failed > idle.health.sent)
          throw std::runtime_error{"the health check fails with no load"};
      }
      if (workload.routes.empty()) {
        // Ctrl-C is how a soak ends, and its one step is all that there is to keep.
        const Figures round = steps->rest(plan_.probing.duration);
        if (round.health.sent > 0) save(subject, workload.name, round);
        if (was_interrupted()) return;
      } else if (!is_skipped) {
        if (subjects_.size() >= kManyRoutes) tell_time_left(subject, number, began);
        measure_load(subject);
      }
    }
  }
}

void Session::measure_load(const Subject& subject) {
  if (plan_.finds_rate) return find_safe_rate(subject);
  const Figures round = plan_.screens ? subject.steps->screen(plan_.rate, kScreening)
                                      : subject.steps->load(plan_.rate);
  stop_unless_well(save(subject, subject.workload.name, round).rounds.back());
}

// At the pace so far. What the harmful routes will take is not known yet.
void Session::tell_time_left(const Subject& subject, int round, Instant began) const {
  const auto count = std::ssize(subjects_);
  const auto index = &subject - subjects_.data();
  const auto done = (round - 1) * count + index;
  const Duration planned = plan_.screens ? kScreening : plan_.probing.duration;
  const Duration each =
      done == 0 ? planned
                : std::max((Clock::now() - began - plan_.probing.duration) / done, planned);
  progress_(fmt::format("[{}/{}] {}; about {:.0f} s left{}", index + 1, count,
                        subject.workload.name, to_seconds(each * (plan_.rounds * count - done)),
                        plan_.screens ? " to screen" : ""));
}

// The full round takes the place of the brief one, unless only that one saw a stall that would have
// harmed a full round too.
void Session::load_those_that_harmed() {
  for (const Subject& subject : subjects_) {
    if (subject.is_skipped) continue;
    Run& run = result_.run_named(subject.workload.name);
    const double budget_ms = budget_of(result_);
    // A slow request may do its harm only after the brief round's probes have ended.
    const bool was_too_brief =
        2 * run.load.max_ms.value_or(0) > to_ms(kScreening) && run.load.refused_as.empty();
    if (!was_too_brief && !is_harmed(run, budget_ms) && !prober_fell_behind(run, budget_ms))
      continue;
    const double wait_after_ms = run.wait_after_ms;
    const Figures brief = run.rounds.front();
    const Figures full = subject.steps->load(plan_.rate);
    run = {{}, subject.workload.name};
    just_loaded_.clear();
    save(subject, run.name, full);
    if (!is_harmed(run, budget_ms)) run.wait_after_ms = std::max(run.wait_after_ms, wait_after_ms);
    const bool was_grave =
        brief.failed_probes() > 0 || brief.health.max_ms - brief.health.late_max_ms >
                                         budget_ms + kTailShare * to_ms(plan_.probing.duration);
    if (was_grave && !is_harmed(run, budget_ms)) run.add_retest(brief);
    stop_unless_well(run.rounds.back());
  }
}

void Session::find_safe_rate(const Subject& subject) {
  const std::string& name = subject.workload.name;
  const Figures flat_out = subject.steps->load_flat_out_briefly();
  if (flat_out.ended_badly()) save(subject, name, flat_out);
  stop_unless_well(flat_out);

  RateSearch search{0.9 * flat_out.load.ok_per_s, 1 / to_seconds(plan_.probing.duration),
                    kHighestRate};
  std::vector<Trial> curve;
  while (const std::optional<double> rate = search.next()) {
    const Figures round = subject.steps->load(*rate);
    const std::optional<Doubt> doubt = why_rate_is_unsafe(round, *plan_.budget_ms);
    const std::string problem = doubt ? describe_unsafe_rate(*doubt, round, *plan_.budget_ms) : "";
    progress_("  " + (doubt ? problem : "safe: health p99 was " + format_ms(round.health.p99_ms)));
    search.report(!doubt);
    curve.insert(
        std::ranges::upper_bound(curve, *rate, {}, &Trial::rate),
        {*rate, round.load.ok_per_s, round.health.p99_ms, round.load.p99_ms.value_or(0), problem});

    // The run's own figures are those of the highest safe rate, or else of the lowest tried.
    Run& run = result_.run_named(name);
    if (!doubt || search.safe_rate() == 0 || round.ended_badly()) {
      run = {{}, name};
      save(subject, name, round);
    }
    run.safe_rate = search.safe_rate();
    run.curve = curve;
    stop_unless_well(round);
  }
}

void Session::test_suspects() {
  std::vector<const Run*> suspects = ranked_by_harm(result_);
  std::erase_if(suspects, [&](const Run* run) { return !is_suspect(result_, *run); });
  if (plan_.blame_time == 0s || suspects.empty()) return;
  just_loaded_.clear();
  for (const Run* suspect : suspects) {
    Run& run = result_.run_named(suspect->name);
    const auto name_of = [](const Subject& subject) { return subject.workload.name; };
    progress_(
        fmt::format("Switching the load on {} on and off, to see if the harm follows", run.name));
    test_blame(run, {suspects.size(), late_threshold_ms(result_, run)},
               *std::ranges::find(subjects_, run.name, name_of)->steps, plan_, coin_, progress_);
    stop_unless_well(run.retests.back());
  }
}

// Work that a request puts off, such as a debounced flush, may come only once the load has ended.
// And one server may have died while another was being measured.
void Session::take_closing_rest() {
  const bool would_pass = judge(result_).outcome == Outcome::pass;
  for (const auto& [workload, steps, idle_name, is_skipped] : subjects_) {
    if (idle_name.empty() || !(would_pass || steps->refuses_connections())) continue;
    const Figures round = rest_in_full(*steps, std::min(plan_.probing.duration, kClosingRest));
    note_wait_before(round);
    result_.run_named(idle_name).add_retest(round);
    stop_unless_well(round);
  }
}

// No probe is under way while the next round's connections are opened, but a stall can be.
void Session::note_wait_before(const Figures& round) {
  if (!result_.find(just_loaded_)) return;
  Run& loaded = result_.run_named(std::exchange(just_loaded_, {}));
  loaded.wait_after_ms = std::max(loaded.wait_after_ms, round.wait_before_ms);
}

Run& Session::save(const Subject& subject, const std::string& run_name, const Figures& round) {
  const auto& [workload, steps, idle_name, is_skipped] = subject;
  note_wait_before(round);
  Run& run = result_.run_named(run_name);
  if (run.has_load() && !plan_.finds_rate) just_loaded_ = run_name;
  if (run.has_load()) run.fingerprint = workload.fingerprint;
  run.health_url = workload.health.without_secrets();
  if (!run.is_idle()) run.doubt_about_check = steps->doubt_about_check();
  if (run.has_load()) {
    const Target& target = workload.routes.front().request().target;
    run.url = workload.routes.size() == 1 ? target.without_secrets() : target.origin();
  }
  if (steps->probe_rate() != plan_.probing.rate)
    result_.settings["probe rate"] = fmt::format("{:g} a second, slowed down", steps->probe_rate());
  run.add_round(round);
  return run;
}

}  // namespace looplab::loadtests
