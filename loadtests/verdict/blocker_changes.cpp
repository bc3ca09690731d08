#include "loadtests/verdict/blocker_changes.h"

#include <algorithm>

#include "watch/request_names.h"

namespace looplab::loadtests {
namespace {

// Lines move when a file is edited, so a blocker is known by its names, and by its request.
bool is_among(const std::vector<Blocker>& blockers, const Blocker& blocker) {
  return std::ranges::any_of(blockers, [&](const Blocker& each) {
    return each.file == blocker.file && each.function == blocker.function &&
           each.call == blocker.call &&
           (each.request == blocker.request || each.request.empty() || blocker.request.empty());
  });
}

bool is_minor(const ComparableRun& run, const Blocker& blocker) {
  return blocker.spans.empty() &&
         blocker.blocked_ms < run.blocking.blockers->front().blocked_ms / 5;
}

// Whether a blocker of one side would have shown on the other. Under `watch`, that takes its
// request, or else about as long a wait as there was between its stalls.
bool would_have_shown(const Blocker& blocker, const ComparableRun& seen,
                      const ComparableRun& other) {
  if (!other.is_watch) return true;
  if (!blocker.request.empty())
    return std::ranges::count(other.served, watch::fingerprint_of(blocker.request)) > 0;
  const double calm_ms = seen.blocking.watched_ms - seen.blocking.blocked_ms;
  return (seen.served.empty() || !other.served.empty()) &&
         2 * other.blocking.watched_ms * static_cast<double>(blocker.stalls) > calm_ms;
}

}  // namespace

BlockerChange compare_blockers(const ComparableRun& before, const ComparableRun& after,
                               bool is_after_valid) {
  BlockerChange change{after.name};
  const auto add_once = [](std::vector<Blocker>& blockers, const Blocker& blocker) {
    if (!is_among(blockers, blocker)) blockers.push_back(blocker);
  };
  for (const Blocker& blocker : *before.blocking.blockers) {
    // A load that did no work has no blockers either.
    if (is_minor(before, blocker) || is_among(*after.blocking.blockers, blocker) || !is_after_valid)
      continue;
    add_once(would_have_shown(blocker, before, after) ? change.gone : change.untried, blocker);
  }
  std::erase_if(change.untried, [&](const Blocker& each) { return is_among(change.gone, each); });
  for (const Blocker& blocker : *after.blocking.blockers) {
    if (!is_minor(after, blocker))
      add_once(is_among(*before.blocking.blockers, blocker) ? change.stayed : change.added,
               blocker);
  }
  return change;
}

Conclusion conclude_from_blockers(const Comparison& comparison) {
  using enum Conclusion::Reason;
  if (comparison.before.is_incomplete || comparison.after.is_incomplete)
    return {Answer::unproven, record_incomplete};
  if (!comparison.confounders.empty()) return {Answer::unproven, thresholds_differ};
  const BlockerChange& change = comparison.blockers.front();
  const auto is_shown_to_be_new = [&](const Blocker& blocker) {
    return would_have_shown(blocker, comparison.after.runs.front(), comparison.before.runs.front());
  };
  if (std::ranges::any_of(change.added, is_shown_to_be_new)) return {Answer::regression, blockers};
  if (!change.added.empty()) return {Answer::unproven, new_but_untried};
  if (!change.untried.empty()) return {Answer::unproven, blockers};
  if (!change.gone.empty()) return {Answer::improved, blockers};
  return {change.stayed.empty() ? Answer::no_change : Answer::not_fixed, blockers};
}

}  // namespace looplab::loadtests
