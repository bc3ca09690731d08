#pragma once

#include "watch/attribution.h"

namespace looplab::watch {

StallEntry entry_for(const LoopStall& stall, std::size_t most_blockers);

// When the stalls were, in bounded memory. Once there are too many, it keeps the worst of all, and
// of each stretch of time the longest for each blocker and cause.
class Timeline {
 public:
  static constexpr std::size_t kMostEntries = 400;

  void add(const LoopStall& stall);
  std::vector<StallEntry> entries() const;  // oldest first

 private:
  std::vector<StallEntry> entries_;
};

}  // namespace looplab::watch
