#include "watch/ranking.h"

#include <gtest/gtest.h>

namespace looplab::watch {
namespace {

LoopStall stall_of(const std::string& kind, std::uint64_t line, double length_ms) {
  const Blocker share{.function = "render", .line = line, .kind = kind, .blocked_ms = length_ms};
  return {{0, length_ms}, 1, true, {share}};
}

TEST(Ranking, ABlockerHasTheKindAndLineThatTookMostOfItsTime) {
  const Blocking ranked = rank_blockers(
      {stall_of("loop", 7, 250), stall_of("garbage collection", 8, 400), stall_of("loop", 9, 350)},
      5000);
  ASSERT_EQ(ranked.blockers->size(), 1U);
  EXPECT_EQ(ranked.blockers->front().kind, "loop");
  EXPECT_EQ(ranked.blockers->front().line, 9U);
  EXPECT_EQ(ranked.blockers->front().blocked_ms, 1000);
}

TEST(Ranking, KeepsABlockerThatSharedItsStallWithALongerOne) {
  LoopStall stall = stall_of("loop", 7, 5000);
  stall.blockers.push_back({.function = "sweep", .blocked_ms = 160});
  stall.blockers.push_back({.function = "innocent", .blocked_ms = 4});
  const Blocking ranked = rank_blockers({stall}, 9000);
  ASSERT_EQ(ranked.blockers->size(), 2U);
  EXPECT_EQ(ranked.blockers->back().function, "sweep");
}

TEST(Ranking, AStallWithNoLineJoinsTheOnlyLineThatItsCallWasSeenOn) {
  const auto calling_on = [](std::uint64_t line) {
    LoopStall stall = stall_of("hash", line, 100);
    stall.blockers[0].call = "pbkdf2Sync";
    return stall;
  };
  const Blocking joined = rank_blockers({calling_on(0), calling_on(7), calling_on(0)}, 5000);
  ASSERT_EQ(joined.blockers->size(), 1U);
  EXPECT_EQ(joined.blockers->front().line, 7U);
  EXPECT_EQ(rank_blockers({calling_on(0), calling_on(7), calling_on(9)}, 5000).blockers->size(),
            3U);
}

}  // namespace
}  // namespace looplab::watch
