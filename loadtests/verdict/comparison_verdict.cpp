// From a comparison's changes to its one answer.

#include <algorithm>
#include <cmath>

#include "loadtests/verdict/comparison.h"

namespace looplab::loadtests {
namespace {

using enum Conclusion::Reason;

// The one to lead with: the earliest metric of the run where that metric moved most.
std::optional<Change> find_change(const Comparison& comparison, Direction direction,
                                  std::optional<bool> is_key = {}) {
  std::optional<Change> found;
  const auto size = [](const Change& change) {
    return std::abs(change.after.value_or(0) - change.before.value_or(0));
  };
  for (const Change& change : comparison.changes) {
    if (change.direction != direction || change.is_key != is_key.value_or(change.is_key)) continue;
    if (!found || (change.metric == found->metric && size(change) > size(*found))) found = change;
  }
  return found;
}

const RestartChange* find_restart(const Comparison& comparison) {
  const auto found = std::ranges::find_if(comparison.restarts, [](const RestartChange& change) {
    return change.kind == RestartChange::Kind::still || change.kind == RestartChange::Kind::now;
  });
  return found == comparison.restarts.end() ? nullptr : &*found;
}

// For when nothing got worse, and both sides are valid.
Conclusion weigh_improvement(const Comparison& comparison, const Change& better) {
  if (const auto unknown = find_change(comparison, Direction::unknown))
    return {Answer::unproven, but_unknown, better, unknown};
  for (const Change& other : comparison.changes) {
    const bool has_risen = other.unit != Unit::per_second && other.after > other.before;
    if (other.is_key && other.direction == Direction::not_proved && has_risen)
      return {Answer::unproven, but_rose, better, other};
  }
  // A run that did harm and was not measured again has not been fixed.
  for (const ComparableRun& run : comparison.before.runs) {
    const bool did_harm = run.did_harm || run.restart > Restart::borderline;
    if (!run.is_idle && did_harm && !comparison.after.find(run.name))
      return {Answer::unproven, but_dropped, better, {}, run.name};
  }
  if (const RestartChange* restart = find_restart(comparison))
    return {Answer::not_fixed, but_restarts, better, {}, restart->run};
  const auto blockers = std::ranges::find(comparison.blockers, better.run, &BlockerChange::run);
  if (blockers != comparison.blockers.end() && !blockers->stayed.empty())
    return {Answer::improved, but_same_line, better};
  return {Answer::improved, comparison.after.find(better.run)->blocks_loop ? but_blocks : lead,
          better};
}

}  // namespace

Conclusion conclude(const Comparison& comparison) {
  if (const auto worse = find_change(comparison, Direction::worse, true))
    return {Answer::regression, lead, worse};

  const auto side_effect = find_change(comparison, Direction::worse, false);
  if (comparison.after_flaw && side_effect && !comparison.before_flaw)
    return {Answer::regression, after_broke};
  if (comparison.after_flaw) return {Answer::unproven, after_invalid};
  if (comparison.before_flaw) return {Answer::unproven, before_invalid};
  const auto is_control = [](const Change& each) { return each.direction == Direction::control; };
  if (std::ranges::all_of(comparison.changes, is_control))
    return {Answer::unproven, nothing_shared};

  // With wrk there is no health check, and so nothing for a loss to be a side effect of.
  const bool is_wrk = comparison.before.is_plain_wrk;
  const auto better = find_change(comparison, Direction::better, true);
  if (better && !(side_effect && is_wrk)) return weigh_improvement(comparison, *better);
  if (side_effect) return {Answer::regression, better ? lead : side_effect_alone, side_effect};
  if (const auto unclear = find_change(comparison, Direction::not_proved, true))
    return {Answer::unproven, confounded, unclear};
  if (const auto gain = find_change(comparison, Direction::better, false); gain && is_wrk)
    return weigh_improvement(comparison, *gain);

  const auto same = find_change(comparison, Direction::within_noise, true);
  if (!same) return {Answer::unproven, nothing_known};
  return {find_restart(comparison) ? Answer::not_fixed : Answer::no_change, within_noise, same};
}

}  // namespace looplab::loadtests
