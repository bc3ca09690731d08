#include "server/monitor/monitor.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "common/cpu_time.h"
#include "server/loop/inbox.h"

namespace looplab::monitor {
namespace {

RouteNames names;
const RouteId kSlow = names.add("/slow");
const RouteId kOther = names.add("/other");

class MonitorTest : public testing::Test {
 protected:
  MonitorTest() { monitor.watch(20ms); }

  void switch_context(RouteId route) {
    loop.switch_context(std::make_shared<RequestContext>(RequestContext{route}));
  }

  // A busy machine may add stalls of its own, which blame no route.
  std::vector<Stall> blamed_stalls() const {
    std::vector<Stall> blamed;
    for (const Stall& stall : monitor.stalls.stalls()) {
      if (stall.route != RouteId::not_running) blamed.push_back(stall);
    }
    return blamed;
  }

  void expect_one_stall_on(RouteId route) const {
    ASSERT_EQ(blamed_stalls().size(), 1U);
    EXPECT_EQ(blamed_stalls().front().route, route);
  }

  Loop loop;
  Monitor monitor{loop, names};
};

TEST_F(MonitorTest, SeesAStallBeforeTheFirstPoll) {
  loop.run([&] {
    switch_context(kSlow);
    burn_cpu(100ms);
  });
  expect_one_stall_on(kSlow);
  EXPECT_NEAR(to_ms(blamed_stalls().at(0).cpu), 100, 10);
}

TEST_F(MonitorTest, SeesAStallInsideAnIoCallback) {
  Inbox inbox{loop};
  CallbackQueue::Node node;
  inbox.expect();
  inbox.post(node, [&] {
    switch_context(kSlow);
    burn_cpu(100ms);
  });
  loop.run();
  expect_one_stall_on(kSlow);
}

TEST_F(MonitorTest, AChainOfMicrotasksIsOneStallOnTheRouteThatQueuedIt) {
  int left = 100'000;
  const Callback link = [&] {
    burn_cpu(1us);
    if (--left > 0) loop.queue_microtask(link);
  };
  loop.run([&] {
    switch_context(kSlow);
    loop.queue_microtask(link);
    switch_context(kOther);
  });
  expect_one_stall_on(kSlow);
}

TEST_F(MonitorTest, ManyShortCallbacksInOneTurnAreOneStallOnTheLargestShare) {
  loop.run([&] {
    for (int i = 0; i < 100; ++i) {
      switch_context(i % 10 == 0 ? kOther : kSlow);
      loop.set_immediate([] { burn_cpu(2ms); });
    }
    loop.switch_context(nullptr);
  });
  expect_one_stall_on(kSlow);
}

TEST_F(MonitorTest, TheSameWorkOverManyTurnsIsNoStall) {
  int left = 200;
  const Callback slice = [&] {
    burn_cpu(500us);
    if (--left > 0) loop.set_immediate(slice);
  };
  loop.run([&] {
    switch_context(kSlow);
    slice();
  });
  EXPECT_EQ(blamed_stalls().size(), 0U);
}

TEST_F(MonitorTest, ABlockingReadIsBlamedThoughItUsesNoCpu) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const std::jthread slow_disk{[&] {
    std::this_thread::sleep_for(300ms);
    EXPECT_EQ(write(ends[1], "x", 1), 1);
  }};
  loop.run([&] {
    switch_context(kSlow);
    char byte = 0;
    EXPECT_EQ(read(ends[0], &byte, 1), 1);
  });
  expect_one_stall_on(kSlow);
  EXPECT_LT(blamed_stalls().at(0).cpu, 20ms);
}

TEST(StallLog, AWaitIsTheOverlapWithStallsAndBlamesWhatRanMostDuringIt) {
  const Instant zero = Clock::now();
  StallLog log;
  log.add({zero, 700ms, {}, kOther, {{kOther, 500ms, zero + 500ms}, {kSlow, 200ms, zero + 700ms}}});
  const Stall ongoing{zero + 800ms, 50ms, {}, kOther, {{kOther, 50ms, zero + 850ms}}};
  const Wait wait = log.wait_since(zero + 400ms, &ongoing);
  EXPECT_EQ(wait.time, 350ms);
  EXPECT_EQ(wait.blocked_by, kSlow);
}

double share_within(const Distribution& delay, Duration bound) {
  return delay.at_most.at(std::ranges::find(kBucketBounds, bound) - kBucketBounds.begin()) /
         delay.count;
}

TEST(LoopDelay, OneLongStallWeighsByItsTimeAndNotAsOneSample) {
  Histogram turns;
  turns.add(2500ms);
  for (int i = 0; i < 10'000; ++i) turns.add(10us);
  const Distribution delay = turns.as_delay(5s);
  EXPECT_EQ(delay.count, 5000);
  EXPECT_DOUBLE_EQ(share_within(delay, 1s), 0.7);  // so the p99 is far beyond a second
  EXPECT_DOUBLE_EQ(share_within(delay, 2500ms), 1);
  EXPECT_NEAR(delay.sum_seconds / delay.count, 0.625, 1e-3);
}

TEST(LoopDelay, AnIdleLoopReadsAsZero) {
  const Distribution delay = Histogram{}.as_delay(5s);
  EXPECT_EQ(share_within(delay, 100us), 1);
  EXPECT_EQ(delay.sum_seconds, 0);
}

}  // namespace
}  // namespace looplab::monitor
