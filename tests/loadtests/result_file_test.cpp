#include "loadtests/results/result_file.h"

#include <gtest/gtest.h>
#include <boost/json/value.hpp>

#include "common/files.h"
#include "common/json.h"

namespace looplab::loadtests {
namespace {

void expect_to_hold(const boost::json::value& all, const boost::json::value& part) {
  if (part.is_object()) {
    for (const auto& [key, value] : part.get_object()) {
      if (key != "format") expect_to_hold(all.at(key), value);
    }
  } else if (part.is_array()) {
    ASSERT_EQ(all.as_array().size(), part.get_array().size());
    for (std::size_t i = 0; i < part.get_array().size(); ++i) expect_to_hold(all.at(i), part.at(i));
  } else {
    EXPECT_EQ(all, part);
  }
}

// The sample stands for every file that users have saved in this format. Never change it.
TEST(ResultFile, FormatOneOpensWhole) {
  const std::string saved = read_whole_file(SAMPLES "/format-1.json");
  expect_to_hold(parse_json(to_json(result_from_json(saved))), parse_json(saved));
}

TEST(LatencyCounts, KeepsFourDigitsAtEveryScale) {
  LatencyCounts counts;
  counts.add(123us, 98);
  counts.add(45'678us);
  counts.add(9'876'543us);
  EXPECT_EQ(counts.percentile_ms(50), 0.123);
  EXPECT_EQ(counts.percentile_ms(99), 45.68);
  EXPECT_EQ(counts.percentile_ms(100), 9877);
}

TEST(ResultFile, EveryTruncationIsRefused) {
  const std::string saved = read_whole_file(SAMPLES "/format-1.json");
  for (std::size_t size = 0; size < saved.size() - 1; size += 997) {
    EXPECT_THROW(result_from_json(saved.substr(0, size)), std::runtime_error) << size;
  }
}

TEST(Summary, UsesNearestRanksAndCountsFailuresWithTheirWaits) {
  std::vector<Sample> samples;
  for (int i = 200; i >= 1; --i) samples.push_back({.latency_ms = 10.0 * i, .status = 200});
  samples[0].status = 0;
  samples[1].status = 503;
  const ProbeFigures figures = summarise(samples, 0);
  EXPECT_EQ(figures.p50_ms, 1000);
  EXPECT_EQ(figures.p99_ms, 1980);
  EXPECT_EQ(figures.max_ms, 2000);
  EXPECT_EQ(figures.failed, 2U);
  EXPECT_EQ(figures.slower_than_1s, 100U);
  EXPECT_TRUE(has_enough_samples({.sent = 100}, 99));
  EXPECT_FALSE(has_enough_samples({.sent = 99}, 99));
}

}  // namespace
}  // namespace looplab::loadtests
