#pragma once

#include <cstdint>
#include <map>

#include "common/clock.h"

namespace looplab::loadtests {

// How often each latency was seen, to four significant digits and no finer than a microsecond. So
// its size follows the spread of the latencies, and not how many there are.
class LatencyCounts {
 public:
  void add(Duration latency, std::uint64_t times = 1);
  void add(const LatencyCounts& other);

  bool empty() const { return total_ == 0; }
  double percentile_ms(double percent) const;  // nearest-rank, and 0 if it is empty

 private:
  std::map<std::int64_t, std::uint64_t> counts_;  // by microseconds
  std::uint64_t total_ = 0;
};

}  // namespace looplab::loadtests
