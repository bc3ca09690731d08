#include "server/monitor/histogram.h"

#include <cmath>

namespace looplab::monitor {

void Histogram::add(Duration value) {
  std::size_t index = 0;
  while (index < kBucketBounds.size() && value > kBucketBounds[index]) ++index;
  buckets_[index].count += 1;
  buckets_[index].sum += value;
  sum_of_squared_seconds_ += to_seconds(value) * to_seconds(value);
}

Distribution Histogram::by_count() const {
  Distribution result;
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    result.count += buckets_[i].count;
    result.sum_seconds += to_seconds(buckets_[i].sum);
    if (i < kBucketBounds.size()) result.at_most[i] = result.count;
  }
  return result;
}

Distribution Histogram::as_delay(Duration elapsed) const {
  // A turn of length T holds 1000 T arrivals, which wait T / 2 on average.
  Distribution result{.count = std::floor(to_ms(elapsed)),
                      .sum_seconds = 1000 * sum_of_squared_seconds_ / 2};
  // Those that come more than `bound` before the end of their turn wait longer than `bound`.
  Bucket longer;
  for (std::size_t i = kBucketBounds.size(); i-- > 0;) {
    longer.count += buckets_[i + 1].count;
    longer.sum += buckets_[i + 1].sum;
    const double waited_longer = to_ms(longer.sum) - longer.count * to_ms(kBucketBounds[i]);
    result.at_most[i] = std::floor(to_ms(elapsed) - waited_longer);
  }
  return result;
}

}  // namespace looplab::monitor
