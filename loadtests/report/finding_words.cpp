#include "loadtests/report/finding_words.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/text.h"
#include "loadtests/report/blocker_words.h"
#include "loadtests/report/cause_words.h"
#include "loadtests/report/doubt_words.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

using threads::Cause;

constexpr char kWhereToLook[] =
    "Look for a timer, a background job, or work that a request puts off.";

// "/login, /cart at 20 a second, for 5 s each"
std::string describe_load(const Result& result) {
  std::vector<std::string> names;
  std::map<double, std::uint64_t> lengths;  // how many routes were loaded for that many seconds
  const Run* loaded = nullptr;
  for (const Run& run : result.runs) {
    if (!run.has_load()) continue;
    loaded = &run;
    ++lengths[run.planned_s()];
    const std::size_t mixed = std::max<std::size_t>(run.load.failed_by_route.size(), 1);
    names.push_back(run.safe_rate
                        ? fmt::format("{} up to {} a second", run.name, format_rate(*run.safe_rate))
                    : run.name == kMixRun ? "a mix of " + counted(mixed, "route")
                                          : run.name);
  }
  if (!loaded) return "no load";
  const LoadFigures& load = loaded->load;
  const std::string pace = loaded->safe_rate ? ""
                           : load.rate > 0 ? fmt::format(" at {} a second", format_rate(load.rate))
                                           : fmt::format(" with {} in flight", load.connections);
  std::vector<std::string> times;
  times.reserve(lengths.size());
  for (const auto& [seconds, count] : lengths) {
    times.push_back(fmt::format("{}for {:g} s{}",
                                lengths.size() > 1 ? format_count(count) + ' ' : "", seconds,
                                count > 1 ? " each" : ""));
  }
  if (names.size() >= kManyRoutes) names = {counted(names.size(), "route")};
  return fmt::format("{}{}, {}", fmt::join(names, ", "), pace, fmt::join(times, " and "));
}

std::string_view what_the_route_does(const Harm& harm) {
  if (harm.run->cause == Cause::loop_free)
    return "makes the health check slow, though the loop is free";
  if (harm.run->cause && harm.run->cause != Cause::waiting_for_cpu) return "blocks the event loop";
  return harm.is_slow ? "slows the health check" : "makes the health check fail";
}

std::string describe_count(const StallCount& stalls) {
  const std::string longest = format_ms(stalls.longest_ms);
  return stalls.count == 1
             ? "once, for " + longest
             : fmt::format("{} times, for up to {}", format_count(stalls.count), longest);
}

std::string describe_stalls(const StallPattern& stalls) {
  const std::string when = stalls.also_at_rest ? ", even with no load" : "";
  if (stalls.period_s) {
    return fmt::format("the server stalls about every {:.2g} s, for up to {}{}", *stalls.period_s,
                       format_ms(std::max(stalls.shown.longest_ms, stalls.later.longest_ms)), when);
  }
  return "the server stalled " +
         describe_count(stalls.shown.count > 0 ? stalls.shown : stalls.later) + when;
}

std::string describe_later_stalls(const StallPattern& stalls) {
  if (stalls.later.count == 0) return "";
  if (stalls.shown.count == 0)
    return "That was in later rounds, which the table and the charts leave out.";
  return fmt::format("In later rounds, which the table and the charts leave out, it stalled {}.",
                     describe_count(stalls.later));
}

std::string followed_by(const std::string& sentence, const std::string& more) {
  return more.empty() ? sentence : sentence + ' ' + more;
}

// Each begins in lower case, since it may follow "FAIL: ".
struct Sentences {
  std::string operator()(const Doubt& doubt) const { return describe(doubt) + '.'; }

  std::string operator()(const Outage& outage) const {
    return followed_by(describe(outage) + '.', describe_cause(outage.loop));
  }

  std::string operator()(const Harm& harm) {
    const Run& run = *harm.run;
    const std::string suffered = describe_harm(*harm.figures, harm.is_slow, result.budget_ms);
    std::string cause = harm.is_slow || run.cause ? describe_cause(harm.figures->loop) : "";
    if (!causes_told.insert(cause).second) cause.clear();
    if (run.is_blamed) {
      return followed_by(
          fmt::format("{} {}: under its load, {}.", run.name, what_the_route_does(harm), suffered),
          cause);
    }
    std::string text;
    if (harm.stalls) text = describe_stalls(*harm.stalls) + ": ";
    if (run.is_idle() && !harm.stalls)
      text = fmt::format("the health check {} even with no load: ",
                         harm.is_slow ? "is slow" : "fails");
    if (run.has_load()) text += "during the load on " + run.name + ", ";
    text = followed_by(text + suffered + '.', cause);
    if (harm.stalls) text = followed_by(text, describe_later_stalls(*harm.stalls));
    if (harm.stalls && harm.stalls->also_at_rest) text = followed_by(text, kWhereToLook);
    if (run.name == kOutsideLoadRun) text += " looplab only probed, and did not see the load.";
    return text;
  }

  std::string operator()(const Undecided& stock) const {
    return fmt::format(
        "{} is not shown to cause the harm. In {} of rounds, health was worse with its load in {}, "
        "and without it in {}. To decide would take about {} s more; try --blame-time {:.0f}s.",
        stock.run->name, counted(stock.run->experiment->pairs.size(), "pair"),
        stock.worse_under_load, stock.worse_at_rest, format_count(std::ceil(stock.more_needed_s)),
        std::ceil(stock.spent_s + stock.more_needed_s));
  }

  std::string operator()(const FirstUseStall& stall) const {
    const FirstRequest& first = *stall.request;
    return followed_by(
        fmt::format("the server stalled once, during the first request to {}, for {}. If that "
                    "request sets something up, do it before the server reports ready.",
                    first.route, format_ms(first.longest_wait_ms())),
        describe_cause(first.loop));
  }

  std::string operator()(const StallAfterLoad& stall) const {
    return fmt::format(
        "the server stalled just after the load on {}, and answered no probe for {}. {}",
        stall.run->name, format_ms(stall.run->wait_after_ms), kWhereToLook);
  }

  std::string operator()(const FallingBehind& behind) const {
    return fmt::format(
        "under the load on {}, the server was falling behind: it answered {} of {} requests a "
        "second, and health was slowing down.",
        behind.run->name, format_rate(behind.run->load.ok_per_s),
        format_rate(behind.run->load.rate));
  }

  std::string operator()(const SafeRate& safe) const {
    const Run& run = *safe.run;
    const auto unsafe = std::ranges::upper_bound(run.curve, *run.safe_rate, {}, &Trial::rate);
    const std::string finding =
        *run.safe_rate > 0
            ? fmt::format("{} is safe up to {} a second.", run.name, format_rate(*run.safe_rate))
            : fmt::format("{} has no safe rate.", run.name);
    if (unsafe == run.curve.end()) return finding + " No higher rate was tried.";
    return fmt::format("{} At {} a second, {}.", finding, format_rate(unsafe->rate),
                       unsafe->problem);
  }

  std::string operator()(const RestartForecast& forecast) const {
    const Run& run = *forecast.run;
    const Liveness& liveness = *run.liveness;
    // A restart is put beside a route's name only if the route is to blame.
    const std::string subject =
        run.has_load() && !run.is_blamed ? "during the load on " + run.name + ',' : run.name + ':';
    const std::string failures = fmt::format("{} of {} probes like the kubelet's failed",
                                             run.fresh.failed, format_count(run.fresh.sent));
    switch (liveness.restart) {
      case Restart::yes:
        return fmt::format(
            "{} Kubernetes would restart this pod after about {:.0f} s{}.", subject,
            std::max(*liveness.after_s, 1.0),
            liveness.chance < 1
                ? fmt::format(", for {:.0f}% of the moments at which its probes could fall",
                              100 * *liveness.chance)
                : "");
      case Restart::if_sustained:
        return fmt::format("{} Kubernetes would restart this pod if this load went on: {}.",
                           subject, failures);
      case Restart::borderline:
        return fmt::format(
            "{} a restart is borderline, and could go either way: {}.", subject,
            run.fresh.failed > 0 ? failures
            : 1000 * kNearTimeout * result.liveness_probe.timeout_s < run.fresh.max_ms
                ? "a probe like the kubelet's took " + format_ms(run.fresh.max_ms)
                : "outside the rounds in the table, health waited past the probe's timeout");
      default:
        return fmt::format("{}: Kubernetes would not restart this pod{}.", run.name,
                           run.fresh.failed > 0 ? ", though " + failures : "");
    }
  }

  std::string operator()(const Calm& calm) const {
    const double p99_ms = calm.slowest->health.p99_ms;
    if (!calm.slowest->has_load()) return (*this)(Doubt{Doubt::Kind::load_unseen, p99_ms});
    if (!result.budget_ms) {
      return fmt::format("no route harmed the health check. Its p99 was at most {} under {}.",
                         format_ms(p99_ms), describe_load(result));
    }
    return fmt::format("health p99 was at most {}, within {:g} ms, and no probe failed, under {}.",
                       format_ms(p99_ms), *result.budget_ms, describe_load(result));
  }

  std::string operator()(const PoolNotFilled& unfilled) const {
    return fmt::format(
        "that load could not have filled {}, as it had at most {} in flight. To test the pool, try "
        "-c {}.",
        describe_pool(*unfilled.pool), unfilled.in_flight, 2 * unfilled.pool->threads);
  }

  const Result& result;
  std::set<std::string> causes_told;
};

std::string describe_assumed_probe(const LivenessProbe& probe) {
  return fmt::format(
      "That assumes an httpGet liveness probe with periodSeconds {:g}, timeoutSeconds {:g} and "
      "failureThreshold {}.",
      probe.period_s, probe.timeout_s, probe.failures);
}

// What else a reader must know about the figures.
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
    if (health.on_new_connections * 10 > health.sent && health.failed == 0)
      note(
          "the server closes connections or has too few, so health probes also waited to be "
          "accepted");
    if (run.load.statuses.contains("304") && 2 * run.load.statuses.at("304") > run.load.ok) {
      note(
          "most replies were 304, which may skip the work; leave out If-None-Match and "
          "If-Modified-Since");
    }
    if (run.is_blamed && run.name == kMixRun) note("leave out --mix to learn which route it is");
    if (run.experiment && !run.experiment->pairs.empty()) {
      note(fmt::format("the table and the charts leave out the {} of rounds that tested the blame",
                       counted(run.experiment->pairs.size(), "pair")));
    } else if (std::ranges::any_of(run.retests, [&](const Figures& round) {
                 return is_harmed(round, budget_of(result));
               })) {
      note("the table and the charts leave out a further round, in which health suffered");
    }
    if (std::ranges::count_if(result.runs, &Run::is_idle) > 1)
      note("its health check is " + run.health_url);
  }
  return notes;
}

}  // namespace

Verdict word_verdict(const Result& result, const Judgement& judgement) {
  Verdict verdict{.outcome = judgement.outcome, .notes = notes_on(result)};
  Sentences sentences{result};
  std::string reason;
  bool has_forecast = false;
  for (const Finding& finding : judgement.findings) {
    const Harm* harm = std::get_if<Harm>(&finding);
    if (harm && harm->run->is_blamed && !verdict.culprit) verdict.culprit = harm->run->name;
    has_forecast |= std::holds_alternative<RestartForecast>(finding);
    const std::string sentence = std::visit(sentences, finding);
    if (reason.empty()) reason = sentence;
    if (sentence != reason) verdict.findings.push_back(capitalised(sentence));
  }
  if (has_forecast) verdict.findings.push_back(describe_assumed_probe(result.liveness_probe));
  verdict.headline = headline_for(verdict.outcome, reason);
  return verdict;
}

std::string headline_for(Outcome outcome, std::string_view reason) {
  if (outcome == Outcome::measured) return capitalised(reason);
  const char* word = outcome == Outcome::pass   ? "PASS"
                     : outcome == Outcome::fail ? "FAIL"
                                                : "UNPROVEN";
  return fmt::format("{}: {}", word, reason);
}

}  // namespace looplab::loadtests
