#include "loadtests/measure/rate_search.h"

#include <gtest/gtest.h>

namespace looplab::loadtests {
namespace {

// The rate found and the number of trials, on a server that is safe up to `limit`.
std::pair<double, int> search_for(double limit, double guess) {
  RateSearch search{guess, 0.2, 1e6};
  int trials = 0;
  for (; search.next(); ++trials) search.report(*search.next() <= limit);
  return {search.safe_rate(), trials};
}

TEST(RateSearch, BracketsAnyLimitInAboutTenTrials) {
  for (const double limit : {0.3, 7.0, 12.5, 950.0, 48'000.0}) {
    for (const double error : {0.05, 0.5, 0.99, 1.01, 3.0, 20.0}) {
      const auto [found, trials] = search_for(limit, limit * error);
      EXPECT_LE(found, limit);
      EXPECT_GT(found * RateSearch::kPrecision, limit);
      EXPECT_LE(trials, 10) << limit << " from " << limit * error;
    }
  }
}

TEST(RateSearch, StopsAtEitherEnd) {
  EXPECT_EQ(search_for(0.1, 50).first, 0);
  EXPECT_EQ(search_for(1e9, 50).first, 1e6);
}

}  // namespace
}  // namespace looplab::loadtests
