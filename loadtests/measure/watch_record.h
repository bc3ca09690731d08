#pragma once

#include <deque>

#include "loadtests/results/result.h"
#include "watch/ranking.h"
#include "watch/timeline.h"
#include "watch/watcher.h"

namespace looplab::loadtests {

struct ProgramEnding {
  int status = 0;                     // as waitpid gives it
  std::optional<Instant> stopped_at;  // when a signal asked it to
};

// All that `watch` has found so far, in memory that does not grow with the stalls.
class WatchRecord {
 public:
  WatchRecord(const watch::WatchSettings& settings, std::optional<double> max_stall_ms,
              const std::vector<std::string>& command);

  bool add(watch::Watched watched);  // gives whether that holds any news

  // With its verdict. While the program runs there is no ending, and so no pass.
  Result result(std::optional<ProgramEnding> ending) const;
  watch::PoolUse full_pools() const;  // those that have stayed full
  std::string cpu_profile() const;    // of the latest stalls

 private:
  struct Tallies {
    void add(watch::LoopStall stall, Instant began);

    watch::Ranking startup;
    watch::Ranking stalls;
    watch::Timeline timeline;
  };

  const watch::WatchSettings settings_;
  const std::optional<double> max_stall_ms_;
  Result begun_;
  watch::Watched latest_;  // without the stalls that are in the tallies
  Tallies tallies_;
  watch::PoolTally pools_;
  std::deque<watch::LoopStall> profiled_;
};

}  // namespace looplab::loadtests
