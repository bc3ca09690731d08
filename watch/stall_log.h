#pragma once

#include <mutex>
#include <set>

#include "common/clock.h"
#include "watch/attribution.h"

namespace looplab::watch {

// Decides which stalls get a line. In a flood, each line is the longest stall since the last, and
// counts the others. A stall that is told while it lasts is always told again as it ends.
class StallLog {
 public:
  static constexpr double kBurst = 60;
  static constexpr double kLinesPerSecond = 5;

  using Write = std::function<bool(const StallEntry&)>;  // gives false if it has no room

  explicit StallLog(Write write) : write_{std::move(write)} {}

  // Any thread may call these.
  void add(const LoopStall& stall, Instant now);
  void flush();  // writes what is held back; call it about once a second

 private:
  void hold(StallEntry entry);
  void write_held();

  const Write write_;
  std::mutex mutex_;
  double allowance_ = kBurst;
  Instant last_added_;
  std::optional<StallEntry> held_;
  std::set<std::pair<std::uint64_t, std::string>> told_as_ongoing_;  // by process and time
};

}  // namespace looplab::watch
