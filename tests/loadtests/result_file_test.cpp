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

// Each sample stands for every file that users have saved in its format. Never change one.
TEST(ResultFile, EveryReleasedFormatOpensWhole) {
  for (const char* sample : {SAMPLES "/format-1.json", SAMPLES "/format-2.json"}) {
    const std::string saved = read_whole_file(sample);
    expect_to_hold(parse_json(to_json(result_from_json(saved))), parse_json(saved));
  }
}

TEST(ResultFile, FormatTwoKeepsItsCulprit) {
  const Result result = result_from_json(read_whole_file(SAMPLES "/format-2.json"));
  EXPECT_TRUE(result.find("/login")->is_blamed);
  EXPECT_FALSE(result.find(kIdleRun)->is_blamed);
}

TEST(ResultFile, EveryTruncationIsRefused) {
  const std::string saved = read_whole_file(SAMPLES "/format-1.json");
  for (std::size_t size = 0; size < saved.size() - 1; size += 997) {
    EXPECT_THROW(result_from_json(saved.substr(0, size)), std::runtime_error) << size;
  }
}

}  // namespace
}  // namespace looplab::loadtests
