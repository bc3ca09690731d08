#include "watch/ranking.h"

#include <algorithm>
#include <utility>

namespace looplab::watch {
namespace {

constexpr std::size_t kSpansAcrossAChart = 500;
constexpr std::size_t kMostTallies = 200;
constexpr std::size_t kMostProcesses = 1000;
constexpr double kShortestOwnStallMs = 50;
constexpr double kWeightOfCaptures = 10;  // a stall with next to none has its kind by default
constexpr double kSmallestShare = 0.05;

double end_of(const Stall& span) { return span.at_ms + span.length_ms; }

// Joins those that a chart of this length could not show apart.
std::vector<Stall> joined(std::vector<Stall> spans, double chart_ms) {
  std::ranges::sort(spans, {}, &Stall::at_ms);
  std::vector<Stall> kept;
  for (const Stall& span : spans) {
    if (kept.empty() || span.at_ms - end_of(kept.back()) > chart_ms / kSpansAcrossAChart) {
      kept.push_back(span);
    } else {
      kept.back().length_ms += std::max(end_of(span) - end_of(kept.back()), 0.0);
    }
  }
  return kept;
}

std::string identity_without_line(Blocker blocker) {
  blocker.line = 0;
  return identity_of(blocker);
}

}  // namespace

void Ranking::Tally::add(const Tally& other) {
  const auto merit = [](const Blocker& share) {
    return std::pair{share.line > 0, share.blocked_ms};
  };
  for (const auto& [name, theirs] : other.kinds) {
    Kind& kind = kinds[name];
    kind.support += theirs.support;
    if (merit(theirs.best) >= merit(kind.best)) kind.best = theirs.best;
  }
  blocked_ms += other.blocked_ms;
  stalls += other.stalls;
  spans.insert(spans.end(), other.spans.begin(), other.spans.end());
  if (spans.size() > 2 * kSpansAcrossAChart)
    spans = joined(spans, end_of(spans.back()) - spans.front().at_ms);
}

// Of the kind that is best supported. The largest share of all may only be the one that a garbage
// collection fell in.
const Blocker& Ranking::Tally::typical() const {
  const auto merit = [](const auto& each) {
    const auto& [name, kind] = each;
    return std::tuple{kind.best.line > 0, !name.empty(), kind.support};
  };
  return std::ranges::max_element(kinds, {}, merit)->second.best;
}

void Ranking::add(const LoopStall& stall) {
  ++totals_.stalls;
  totals_.blocked_ms += stall.length_ms;
  if (stall.is_for_want_of_cpu) totals_.waiting_for_cpu_ms += stall.length_ms;
  totals_.longest_stall_ms = std::max(totals_.longest_stall_ms, stall.length_ms);
  time_ += stall.time;
  if (recent_processes_.insert(stall.process).second) ++totals_.processes;
  if (recent_processes_.size() > kMostProcesses) recent_processes_.erase(recent_processes_.begin());

  bool is_main = true;
  for (Blocker share : stall.blockers) {
    share.request = requests_.admit(share.request);
    const double support = share.blocked_ms * (share.is_well_captured ? kWeightOfCaptures : 1);
    Tally tally{{{share.kind, {support, share}}}, share.blocked_ms, 1};
    if (std::exchange(is_main, false)) tally.spans = {stall};
    const std::string identity = identity_of(share);
    if (tallies_.size() == kMostTallies && !tallies_.contains(identity)) {
      tallies_.erase(std::ranges::min_element(
          tallies_, {}, [](const auto& each) { return each.second.blocked_ms; }));
    }
    tallies_[identity].add(tally);
  }
}

// A short stall may pass without a capture, and so without a line. It joins the same call of the
// same function, if that was only ever seen on one line.
std::map<std::string, Ranking::Tally> Ranking::joined_tallies() const {
  std::multimap<std::string, std::string> lines;
  for (const auto& [identity, tally] : tallies_) {
    if (tally.typical().line > 0) lines.emplace(identity_without_line(tally.typical()), identity);
  }
  std::map<std::string, Tally> tallies;
  for (const auto& [identity, tally] : tallies_)
    tallies[lines.count(identity) == 1 ? lines.find(identity)->second : identity].add(tally);
  return tallies;
}

Blocking Ranking::blocking(double watched_ms) const {
  Blocking blocking = totals_;
  blocking.blockers.emplace();
  blocking.watched_ms = watched_ms;
  blocking.stall_cause = time_.main_cause();
  for (const auto& [identity, tally] : joined_tallies()) {
    // A sample or two of innocent code fall within any stall.
    const Blocker& typical = tally.typical();
    const bool stalls_by_itself = !tally.spans.empty() || typical.blocked_ms >= kShortestOwnStallMs;
    if (!stalls_by_itself && tally.blocked_ms < kSmallestShare * blocking.blocked_ms) continue;
    Blocker& blocker = blocking.blockers->emplace_back(typical);
    blocker.blocked_ms = tally.blocked_ms;
    blocker.stalls = tally.stalls;
    if (watched_ms > 0) blocker.spans = joined(tally.spans, watched_ms);
  }
  std::ranges::stable_sort(*blocking.blockers, std::greater{}, &Blocker::blocked_ms);
  return blocking;
}

Blocking rank_blockers(const std::vector<LoopStall>& stalls, double watched_ms) {
  Ranking ranking;
  for (const LoopStall& stall : stalls) ranking.add(stall);
  return ranking.blocking(watched_ms);
}

}  // namespace looplab::watch
