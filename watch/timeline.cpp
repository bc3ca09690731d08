#include "watch/timeline.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "watch/ranking.h"

namespace looplab::watch {
namespace {

constexpr std::size_t kWorstKept = 20;

std::string to_rfc_3339(std::chrono::system_clock::time_point time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(whole)),
                     (time - whole) / 1ms);
}

std::vector<StallEntry> thinned(std::vector<StallEntry> entries) {
  if (entries.size() <= Timeline::kMostEntries) return entries;
  std::ranges::stable_sort(entries, std::greater{}, &StallEntry::duration_ms);
  const double latest_ms = std::ranges::max_element(entries, {}, &StallEntry::at_ms)->at_ms;
  // Stretches double, so that each lies within one of the next size.
  for (double stretch_ms =
           std::exp2(std::floor(std::log2(latest_ms / Timeline::kMostEntries / 8 + 1)));
       entries.size() > Timeline::kMostEntries && stretch_ms < 2 * latest_ms; stretch_ms *= 2) {
    std::set<std::tuple<double, std::string, std::optional<threads::Cause>>> seen;
    std::vector<StallEntry> kept;
    for (StallEntry& entry : entries) {
      const std::string blocker = entry.blockers.empty() ? "" : identity_of(entry.blockers.front());
      const bool is_longest =
          seen.emplace(std::floor(entry.at_ms / stretch_ms), blocker, entry.cause).second;
      if (is_longest || kept.size() < kWorstKept) kept.push_back(std::move(entry));
    }
    entries = std::move(kept);
  }
  entries.resize(std::min(entries.size(), Timeline::kMostEntries));
  return entries;
}

}  // namespace

StallEntry entry_for(const LoopStall& stall, std::size_t most_blockers) {
  std::vector<Blocker> blockers = *rank_blockers({stall}, 0).blockers;
  blockers.resize(std::min(blockers.size(), most_blockers));
  for (Blocker& blocker : blockers) blocker.source = {};
  return {.time = to_rfc_3339(stall.began),
          .pid = stall.process,
          .duration_ms = stall.length_ms,
          .is_ongoing = !stall.has_ended,
          .is_startup = stall.is_startup,
          .cause = stall.time.main_cause(),
          .request = stall.request.empty() ? std::nullopt : std::optional{stall.request},
          .blockers = std::move(blockers)};
}

void Timeline::add(const LoopStall& stall) {
  entries_.push_back(entry_for(stall, 1));
  entries_.back().at_ms = stall.at_ms;
  if (entries_.size() > 2 * kMostEntries) entries_ = thinned(std::move(entries_));
}

std::vector<StallEntry> Timeline::entries() const {
  std::vector<StallEntry> entries = thinned(entries_);
  std::ranges::sort(entries, {}, &StallEntry::at_ms);
  return entries;
}

}  // namespace looplab::watch
