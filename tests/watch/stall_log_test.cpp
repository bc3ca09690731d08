#include "watch/stall_log.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace looplab::watch {
namespace {

LoopStall stall_of(double length_ms, bool has_ended = true) {
  LoopStall stall{{0, length_ms}, 1, has_ended};
  stall.is_final = has_ended;
  return stall;
}

class StallLogTest : public testing::Test {
 protected:
  std::vector<StallEntry> lines;
  bool has_room = true;
  StallLog log{[this](const StallEntry& entry) {
    if (has_room) lines.push_back(entry);
    return has_room;
  }};
  Instant now = Instant{} + 1h;
};

TEST_F(StallLogTest, AFloodIsCountedInFullAndKeepsItsWorstStall) {
  for (int i = 0; i < 6000; ++i) log.add(stall_of(i == 4321 ? 700 : 10), now += 10ms);
  log.flush();
  std::uint64_t stalls = 0;
  double ms = 0;
  for (const StallEntry& line : lines) {
    stalls += 1 + line.left_out;
    ms += line.duration_ms + line.left_out_ms;
  }
  EXPECT_EQ(stalls, 6000U);
  EXPECT_EQ(ms, 60'690);
  EXPECT_LE(lines.size(), StallLog::kBurst + 60 * StallLog::kLinesPerSecond + 1);
  EXPECT_EQ(std::ranges::count(lines, 700, &StallEntry::duration_ms), 1);
}

TEST_F(StallLogTest, AHangIsToldAndEndedEvenInAFlood) {
  for (int i = 0; i < 100; ++i) log.add(stall_of(5000), now);
  lines.clear();
  log.add(stall_of(800, false), now);
  log.add(stall_of(900), now);
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_TRUE(lines[0].is_ongoing);
  EXPECT_FALSE(lines[1].is_ongoing);
}

TEST_F(StallLogTest, WhatAFullPipeRefusedIsCounted) {
  has_room = false;
  for (int i = 0; i < 3; ++i) log.add(stall_of(60), now += 1s);
  has_room = true;
  log.flush();
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(lines[0].left_out, 2U);
}

}  // namespace
}  // namespace looplab::watch
