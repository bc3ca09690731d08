#include "workers/jobs/json_parser.h"

#include <gtest/gtest.h>

#include <random>

#include "common/json.h"

namespace looplab {
namespace {

// The counts or the error's offset, when the document comes in pieces of these sizes.
std::string outcome(std::string_view document, std::size_t first, std::size_t later) {
  JsonParser parser{JsonParser::Kind::exact, 4};
  try {
    for (std::size_t size = first; !document.empty(); size = later) {
      parser.parse(document.substr(0, size), false);
      document.remove_prefix(std::min(size, document.size()));
    }
    parser.parse({}, true);
    return parser.result();
  } catch (const JsonError& error) {
    return std::to_string(error.offset);
  }
}

TEST(JsonParser, ABadWordIsReportedAtItsStart) {
  EXPECT_EQ(outcome("[1, trux]", 1, 1), "4");
  EXPECT_EQ(outcome("[\"ab\xE2\x82x\"]", 1, 1), "4");
  EXPECT_EQ(outcome(R"(["a\u00g9"])", 1, 1), "4");
  EXPECT_EQ(outcome("[\" tru\n\"]", 1, 1), "6") << "in a string, it is not a word";
}

TEST(JsonParser, RefusesABadByteWithoutWaitingForMore) {
  JsonParser parser{JsonParser::Kind::exact, 4};
  parser.parse("[1, tr", false);
  EXPECT_THROW(parser.parse("x", false), JsonError);
}

TEST(JsonParser, WherePiecesAreCutChangesNothing) {
  const std::string good =
      "\xEF\xBB\xBF"
      R"({"kéy\n": [true, false, null, -12.5e+10, 1E99999999999, 0.25, 12345678901234567890123],)"
      R"( "😀 €": ["\ud83d\ude00 \ud800\\", "\u00e9 and some more text", {"": [{}]}]} )";
  const std::string_view damage = "\"\\,:[]{}tfnue0-.x \n\x80\xC3\xE2\xED\xF0\xFF";
  std::mt19937 random{15};
  for (int round = 0; round < 1500; ++round) {
    std::string document = good.substr(round % 2 == 0 ? 0 : 3);
    for (int i = 0; i < round % 3; ++i) {
      document[random() % document.size()] = damage[random() % damage.size()];
    }
    if (round % 5 == 0) document.resize(random() % document.size());
    const std::string whole = outcome(document, SIZE_MAX, 0);
    ASSERT_EQ(outcome(document, 1, 1), whole) << document;
    for (std::size_t cut = 1; cut < document.size(); ++cut) {
      ASSERT_EQ(outcome(document, cut, SIZE_MAX), whole) << cut << ": " << document;
    }
  }
}

}  // namespace
}  // namespace looplab
