// What is left on for days must not grow, and must lose nothing that matters.

#include <gtest/gtest.h>

#include "loadtests/measure/sample_log.h"
#include "loadtests/measure/watch_record.h"
#include "loadtests/results/result_file.h"

namespace looplab::loadtests {
namespace {

TEST(LongRun, AWatchKeepsItsTotalsItsWorstAndItsRareBlocker) {
  WatchRecord record{{.threshold_ms = 50}, {}, {}};
  const double began_ms = to_ms(Clock::now().time_since_epoch());
  for (int i = 1; i <= 20'000; ++i) {
    const double length_ms = i == 777 ? 9000 : i == 888 ? 55 : 60 + i % 40;
    const Blocker blocker{.function = i == 888 ? "rare" : "common", .blocked_ms = length_ms};
    watch::LoopStall stall{{began_ms + 1000.0 * i, length_ms}, 1, true, {blocker}};
    record.add({.saw_program = true, .saw_end_of_startup = true, .stalls = {stall}});
  }
  const Result result = result_from_json(to_json(record.result(ProgramEnding{})));
  EXPECT_EQ(result.blocking.stalls, 20'000U);
  EXPECT_LE(result.timeline.size(), watch::Timeline::kMostEntries);
  EXPECT_GT(result.timeline.back().at_ms, 19'000'000);
  EXPECT_LE(result.blocking.blockers->front().spans.size(), 1000U);
  for (const double length_ms : {9000, 55})
    EXPECT_EQ(std::ranges::count(result.timeline, length_ms, &watch::StallEntry::duration_ms), 1);
}

TEST(LongRun, EndlessNewRequestsAndBlockersAreBounded) {
  watch::Ranking ranking;
  for (int i = 0; i < 2000; ++i) {
    const Blocker blocker{.function = std::to_string(i),
                          .request = "GET /" + std::to_string(i),
                          .blocked_ms = 60.0 + i};
    ranking.add({{0, blocker.blocked_ms}, 1, true, {blocker}});
  }
  const Blocking blocking = ranking.blocking(1);
  EXPECT_LE(blocking.blockers->size(), 200U);
  EXPECT_EQ(blocking.blockers->front().function, "1999");
  EXPECT_EQ(blocking.blockers->front().request, "(other)");
}

TEST(LongRun, ThinnedProbesGiveTheFiguresOfAllOfThem) {
  SampleLog whole;
  SampleLog thinned{2000};
  for (SampleLog* log : {&whole, &thinned}) {
    for (int i = 0; i < 60'000; ++i) {
      const Instant due = Instant{} + 10ms * i;
      const Duration stalled = i % 1021 > 1000 ? 10ms * (1021 - i % 1021) : 0ms;
      Reply reply{.status = i == 5000 ? 503 : 200};
      reply.ended = due + stalled + 1us * (200 + i % 97);
      log->end(log->begin(due, due), due, reply);
    }
  }
  const ProbeFigures all = whole.figures();
  const ProbeFigures kept = thinned.figures();
  EXPECT_LT(kept.samples.size(), 5000U);
  EXPECT_EQ(std::tie(kept.sent, kept.failures, kept.p50_ms, kept.max_ms),
            std::tie(all.sent, all.failures, all.p50_ms, all.max_ms));
  EXPECT_NEAR(kept.p99_ms, all.p99_ms, all.p99_ms / 1000);
  EXPECT_EQ(kept.stalls.size(), 58U);
  EXPECT_EQ(std::ranges::count_if(kept.samples, &Sample::failed), 1);
}

}  // namespace
}  // namespace looplab::loadtests
