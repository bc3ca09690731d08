#pragma once

#include <array>

#include "common/clock.h"

namespace looplab::monitor {

inline constexpr std::array<Duration, 16> kBucketBounds = {
    100us, 500us, 1ms,   2500us, 5ms,    10ms, 25ms, 50ms,
    100ms, 250ms, 500ms, 1s,     2500ms, 5s,   10s,  60s};

// A histogram as Prometheus wants it: each bucket counts everything up to its bound.
struct Distribution {
  std::array<double, kBucketBounds.size()> at_most{};
  double count = 0;
  double sum_seconds = 0;
};

class Histogram {
 public:
  void add(Duration value);

  // Each value counts once.
  Distribution by_count() const;

  // Takes the values as the lengths of the loop's turns within `elapsed`, and gives the wait of
  // an imaginary request arriving every millisecond. Counting turns instead would let one 2.5 s
  // stall hide among thousands of short ones; here it is 2,500 waits, and idle time is waits of 0.
  Distribution as_delay(Duration elapsed) const;

 private:
  struct Bucket {
    double count = 0;
    Duration sum{};
  };

  std::array<Bucket, kBucketBounds.size() + 1> buckets_;
  double sum_of_squared_seconds_ = 0;
};

}  // namespace looplab::monitor
