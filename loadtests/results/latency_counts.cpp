#include "loadtests/results/latency_counts.h"

#include <cmath>

namespace looplab::loadtests {

void LatencyCounts::add(Duration latency, std::uint64_t times) {
  const std::int64_t microseconds = latency / 1us;
  std::int64_t step = 1;
  while (microseconds / step >= 10'000) step *= 10;
  counts_[(microseconds + step / 2) / step * step] += times;
  total_ += times;
}

void LatencyCounts::add(const LatencyCounts& other) {
  for (const auto& [microseconds, times] : other.counts_) add(1us * microseconds, times);
}

double LatencyCounts::percentile_ms(double percent) const {
  double rank = std::ceil(percent * static_cast<double>(total_) / 100);
  for (const auto& [microseconds, times] : counts_) {
    rank -= static_cast<double>(times);
    if (rank <= 0) return to_ms(1us * microseconds);
  }
  return 0;
}

}  // namespace looplab::loadtests
