#pragma once

#include <set>

#include "watch/attribution.h"
#include "watch/request_names.h"

namespace looplab::watch {

// Adds stalls up by blocker, in bounded memory.
class Ranking {
 public:
  void add(const LoopStall& stall);

  // The stalls' `at_ms` count from the start of `watched_ms`. With a `watched_ms` of 0 there is no
  // timeline, and so there are no spans.
  Blocking blocking(double watched_ms) const;

 private:
  struct Kind {
    double support = 0;
    Blocker best;  // its largest share, and one with a line if any has one
  };

  struct Tally {
    void add(const Tally& other);
    const Blocker& typical() const;

    std::map<std::string, Kind> kinds;
    double blocked_ms = 0;
    std::uint64_t stalls = 0;
    std::vector<Stall> spans;
  };

  std::map<std::string, Tally> joined_tallies() const;

  Blocking totals_;
  threads::TimeSpent time_;
  std::set<std::uint64_t> recent_processes_;
  BoundedNames requests_;
  std::map<std::string, Tally> tallies_;  // by identity
};

Blocking rank_blockers(const std::vector<LoopStall>& stalls, double watched_ms);

}  // namespace looplab::watch
