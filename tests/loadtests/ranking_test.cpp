#include "loadtests/watch/ranking.h"

#include <gtest/gtest.h>

namespace looplab::loadtests {
namespace {

LoopStall stall_of(const std::string& kind, double length_ms) {
  return {{0, length_ms}, 1, true, {{.function = "render", .kind = kind, .blocked_ms = length_ms}}};
}

TEST(Ranking, ABlockerHasTheKindThatTookMostOfItsTime) {
  const Blocking ranked = rank_blockers(
      {stall_of("loop", 300), stall_of("garbage collection", 400), stall_of("loop", 300)}, 5000);
  ASSERT_EQ(ranked.blockers->size(), 1U);
  EXPECT_EQ(ranked.blockers->front().kind, "loop");
  EXPECT_EQ(ranked.blockers->front().blocked_ms, 1000);
}

}  // namespace
}  // namespace looplab::loadtests
