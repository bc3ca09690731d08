#include "loadtests/verdict/findings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "loadtests/results/wording.h"
#include "loadtests/verdict/doubts.h"
#include "loadtests/verdict/harm.h"

namespace looplab::loadtests {
namespace {

std::string during(const Run& run) {
  return run.is_idle()    ? "the run with no load"
         : run.has_load() ? "the load on " + run.name
                          : "the probing";
}

bool has_several_checks(const Result& result) {
  return std::ranges::count_if(result.runs, &Run::is_idle) > 1;
}

// A clause, such as "health p99 was 812 ms, over the budget of 200 ms".
std::string describe_harm(const Result& result, const Figures& figures) {
  const bool is_slow = figures.health.p99_ms > harm_threshold_ms(result);
  std::string harm;
  if (is_slow) harm = "health p99 was " + format_ms(figures.health.p99_ms);
  if (is_slow && result.budget_ms)
    harm += fmt::format(", over the budget of {:g} ms", *result.budget_ms);
  if (figures.failed_probes() > 0)
    harm += (is_slow ? ", and " : "") + describe_failed_probes(figures);
  return harm;
}

// The run's own figures, unless only one of its rounds shows the harm.
const Figures& harmed_figures(const Result& result, const Run& run) {
  const auto is_harmed_here = [&](const Figures* figures) {
    return is_harmed(*figures, harm_threshold_ms(result));
  };
  const std::vector<const Figures*> rounds = every_round(run);
  const auto round = std::ranges::find_if(rounds, is_harmed_here);
  return is_harmed_here(&run) || round == rounds.end() ? run : **round;
}

}  // namespace

std::optional<std::string> describe_outage(const Result& result) {
  const std::string how =
      result.server_ending.empty() ? "" : fmt::format(" (it {})", result.server_ending);
  for (const FirstRequest& first : result.first_requests) {
    if (first.recovery != Recovery::gone) continue;
    return fmt::format("the server died on the first request to {}{}.", first.route, how);
  }
  for (const Run& run : result.runs) {
    const std::string server =
        has_several_checks(result) ? "the server of " + run.health_url : "the server";
    for (const Figures* round : every_round(run)) {
      const std::optional<double> at_ms =
          round->health.down_at_ms ? round->health.down_at_ms : round->fresh.down_at_ms;
      const bool was_always_refused = round->health.down_at_ms &&
                                      round->health.failed == round->health.sent &&
                                      round->health.failures.size() == 1;
      if (was_always_refused) {
        const bool is_later_rest = run.is_idle() && round != every_round(run).front();
        return fmt::format("{} was found dead {}{}.", server,
                           is_later_rest ? "after its load" : "at the start of " + during(run),
                           how);
      }
      if (at_ms) {
        return fmt::format("{} died {:.1f} s into {}{}{}.", server, *at_ms / 1000, during(run), how,
                           round->recovery == Recovery::recovered ? ", and came back" : "");
      }
      if (round->recovery == Recovery::gone)
        return fmt::format("{} died at the end of {}{}.", server, during(run), how);
    }
  }
  if (!result.server_ending.empty()) return fmt::format("the server died between two runs{}.", how);
  return std::nullopt;
}

std::string describe_blamed_route(const Result& result, const Run& run, Blame blame) {
  const std::string harm = describe_harm(result, harmed_figures(result, run));
  if (blame == Blame::first_use) {
    return fmt::format(
        "{} stalled the server once, on first use, for {}, and not again. Do that work "
        "before the server reports ready.",
        run.name, format_ms(first_use_stall_ms(result, run).value_or(run.health.max_ms)));
  }
  if (blame == Blame::blocks)
    return fmt::format("{} blocks the event loop: under its load, {}.", run.name, harm);
  if (blame == Blame::fails_check)
    return fmt::format("{} makes the health check fail: under its load, {}.", run.name, harm);
  if (blame == Blame::blocks_or_slows) {
    return fmt::format(
        "{} slows the health check: under its load, {}. The loop may be blocked, or the check may "
        "wait for a pool or a lock.{}",
        run.name, harm,
        run.blocking.blockers ? "" : " For Node, give its command after -- to see which.");
  }
  return fmt::format(
      "{} makes the health check slow, though the loop may be free: under its load, {}. Look for a "
      "pool or a lock that the two share. With a proxy or a cluster, measure one process alone.",
      run.name, harm);
}

std::string describe_unblamed_harm(const Result& result, const Run& run) {
  const std::string harm = describe_harm(result, harmed_figures(result, run));
  const Run* idle = idle_run_for(result, run);
  if (!idle) return fmt::format("{}. looplab only probed, and did not see the load.", harm);

  if (const auto background = find_background_stalls(result, *idle)) {
    const std::string longest = format_ms(background->longest_ms);
    if (background->period_s) {
      return fmt::format(
          "the server stalls about every {:.2g} s, for up to {}, whatever the load: {}. No route "
          "is "
          "to blame for that; look for a timer or a background job.",
          *background->period_s, longest, harm);
    }
    return fmt::format(
        "the server stalled {} {} even with no load: {}. No route is shown to cause that; look for "
        "a "
        "timer, or for work that a request puts off.",
        background->count > 1 ? "now and then, for up to" : "once, for", longest + ',', harm);
  }
  if (is_harmed(*idle, harm_threshold_ms(result))) {
    return idle->health.failed > 0
               ? fmt::format("the health check fails even with no load: {}.",
                             describe_failed_probes(*idle))
               : fmt::format(
                     "the health check is slow even with no load, though the loop may be free: "
                     "{}. Look at what the check itself waits for.",
                     describe_harm(result, *idle));
  }
  const std::vector<const Figures*> rounds = every_round(run);
  const auto harmed = std::ranges::count_if(
      rounds, [&](const Figures* round) { return is_harmed(*round, harm_threshold_ms(result)); });
  return fmt::format(
      "during {}, {}. That came in {} of {}, which is too little to blame it on; raise "
      "-d or --repeat to tell.",
      during(run), harm, harmed, counted(rounds.size(), "round"));
}

std::string describe_load(const Result& result) {
  std::vector<std::string> names;
  const Run* loaded = nullptr;
  for (const Run& run : result.runs) {
    if (!run.has_load()) continue;
    loaded = &run;
    names.push_back(
        run.safe_rate ? fmt::format("{} up to {} a second", run.name, format_rate(*run.safe_rate))
        : run.name == kMixRun
            ? fmt::format(
                  "a mix of {}",
                  counted(std::max<std::size_t>(run.load.failed_by_route.size(), 1), "route"))
            : run.name);
  }
  if (!loaded) return "no load";
  double seconds = 0;
  for (const Figures& round : loaded->rounds) seconds += round.duration_s;
  const LoadFigures& load = loaded->load;
  const std::string pace = loaded->safe_rate ? ""
                           : load.rate > 0 ? fmt::format(" at {} a second", format_rate(load.rate))
                                           : fmt::format(" with {} in flight", load.connections);
  return fmt::format("{}{}, for {:g} s{}", fmt::join(names, ", "), pace, seconds,
                     names.size() > 1 ? " each" : "");
}

std::string describe_safe_rate(const Run& run) {
  const auto unsafe = std::ranges::upper_bound(run.curve, *run.safe_rate, {}, &Trial::rate);
  const std::string finding =
      *run.safe_rate > 0
          ? fmt::format("{} is safe up to {} a second.", run.name, format_rate(*run.safe_rate))
          : fmt::format("{} has no safe rate.", run.name);
  if (unsafe == run.curve.end()) return finding + " No higher rate was tried.";
  return fmt::format("{} At {}, {}.", finding, format_rate(unsafe->rate), unsafe->problem);
}

std::vector<std::string> notes_on(const Result& result) {
  std::vector<std::string> notes;
  for (const Run& run : result.runs) {
    const auto note = [&](const std::string& text) {
      notes.push_back(fmt::format("{}: {}.", run.name, text));
    };
    const ProbeFigures& health = run.health;
    if (health.late_p99_ms > 5 && health.late_p99_ms > health.p99_ms / 4) {
      note(fmt::format("looplab sent probes up to {} late, and that is in the figures",
                       format_ms(health.late_max_ms)));
    }
    if (health.on_new_connections * 10 > health.sent && health.failed == 0) {
      note(
          "the server closes connections or has too few, so health probes also waited to be "
          "accepted");
    }
    if (run.load.statuses.contains("304") && 2 * run.load.statuses.at("304") > run.load.ok) {
      note(
          "most replies were 304, which may skip the work; leave out If-None-Match and "
          "If-Modified-Since");
    }
    if (!run.retests.empty() && run.has_load()) {
      note(fmt::format("the table leaves out {} that tested the blame",
                       counted(run.retests.size(), "further round")));
    } else if (std::ranges::any_of(run.retests, &Figures::failed_probes)) {
      note("the table leaves out a later rest, in which probes failed");
    }
    if (has_several_checks(result)) note("its health check is " + run.health_url);
  }
  return notes;
}

}  // namespace looplab::loadtests
