#include "server/loop/loop.h"

#include <gtest/gtest.h>

#include <thread>

#include "common/cpu_time.h"
#include "server/loop/inbox.h"

namespace looplab {
namespace {

class LoopTest : public testing::Test {
 protected:
  Callback log(char letter) {
    return [this, letter] { order += letter; };
  }

  Loop loop;
  std::string order;
};

TEST_F(LoopTest, TicksRunBeforeMicrotasksAndATickFromAMicrotaskWaitsForThemAll) {
  loop.run([&] {
    loop.queue_microtask([&] {
      order += 'b';
      loop.next_tick(log('d'));
      loop.queue_microtask(log('c'));
    });
    loop.next_tick(log('a'));
  });
  EXPECT_EQ(order, "abcd");
}

TEST_F(LoopTest, QueuesDrainAfterEachTimerAndEachImmediate) {
  const auto log_then_microtask = [&](char first, char second) {
    return [=, this] {
      order += first;
      loop.queue_microtask(log(second));
    };
  };
  loop.run([&] {
    loop.set_immediate(log_then_microtask('a', 'b'));
    loop.set_immediate(log_then_microtask('c', 'd'));
  });
  loop.run([&] {
    loop.set_timeout(0ms, log_then_microtask('e', 'f'));
    loop.set_timeout(1ms, log_then_microtask('g', 'h'));
  });
  EXPECT_EQ(order, "abcdefgh");
}

TEST_F(LoopTest, AnImmediateQueuedInTheCheckPhaseWaitsForTheNextTurn) {
  Handle<uv_idle_t> handle{loop.uv(), nullptr, uv_idle_init};
  loop.run([&] {
    loop.set_immediate([&] {
      loop.set_immediate(log('c'));
      handle.close([&] { order += loop.phase() == Phase::close ? 'b' : '?'; });
    });
    loop.set_immediate(log('a'));
  });
  EXPECT_EQ(order, "abc");
}

TEST_F(LoopTest, ClearedCallbacksNeverRunAndDoNotKeepTheLoopAlive) {
  TimerId sibling;
  loop.run([&] {
    loop.clear_timer(loop.set_timeout(1h, log('x')));
    CallbackQueue::Node destroyed;
    loop.set_immediate(destroyed, log('y'));
    loop.set_timeout(1ms, [&] { loop.clear_timer(sibling); });
    sibling = loop.set_timeout(1ms, log('z'));
    loop.set_timeout(1ms, log('a'));
  });
  EXPECT_EQ(order, "a");
}

TEST_F(LoopTest, AnIntervalRepeatsUntilItClearsItself) {
  TimerId interval;
  loop.run([&] {
    interval = loop.set_interval(1ms, [&] {
      order += 'a';
      if (order.size() == 3) loop.clear_timer(interval);
    });
  });
  EXPECT_EQ(order, "aaa");
}

TEST_F(LoopTest, ASlowIntervalDoesNotStarveTheOtherPhases) {
  TimerId interval;
  loop.run([&] {
    interval = loop.set_interval(1ms, [&] {
      order += 't';
      burn_cpu(3ms);
      loop.set_immediate([&] { loop.clear_timer(interval); });
    });
  });
  EXPECT_EQ(order, "t");
}

TEST_F(LoopTest, ATimerSetAfterABlockIsNotEarly) {
  Duration waited{};
  loop.run([&] {
    burn_cpu(30ms);
    loop.set_timeout(20ms, [&, set_at = Clock::now()] { waited = Clock::now() - set_at; });
  });
  EXPECT_GE(waited, 18ms);  // libuv counts whole milliseconds
}

TEST_F(LoopTest, AnExceptionDoesNotStopLaterCallbacks) {
  loop.run([&] {
    loop.next_tick([] { throw std::runtime_error{"from a tick"}; });
    loop.next_tick([] { throw 42; });
    loop.next_tick(log('a'));
    loop.set_immediate([] { throw 42; });
    loop.set_immediate(log('b'));
    throw std::runtime_error{"from the entry"};
  });
  EXPECT_EQ(order, "ab");
}

TEST_F(LoopTest, CallbacksInheritTheContextThatQueuedThem) {
  const auto context = std::make_shared<RequestContext>(RequestContext{RouteId::server});
  loop.run([&] {
    loop.set_immediate([&] { order += loop.context() ? '?' : 'a'; });
    loop.switch_context(context);
    loop.set_immediate([&] { loop.queue_microtask([] { burn_cpu(5ms); }); });
  });
  EXPECT_EQ(order, "a");
  EXPECT_GE(context->time_on_loop, 5ms);
}

TEST_F(LoopTest, AnInboxKeepsTheLoopRunningUntilEveryPostHasCome) {
  Inbox inbox{loop};
  CallbackQueue::Node nodes[2];
  std::jthread sender;
  loop.run([&] {
    inbox.expect();
    inbox.expect();
    sender = std::jthread{[&] {
      inbox.post(nodes[0], log('a'));
      inbox.post(nodes[1], log('b'));
    }};
  });
  EXPECT_EQ(order, "ab");
}

TEST(TimerLists, AListRunsAllItsDueTimersBeforeTheNextList) {
  TimerLists lists;
  std::string order;
  lists.add(5, 0, false, {[&] { order += 'a'; }});
  lists.add(10, 0, false, {[&] { order += 'c'; }});
  lists.add(5, 8, false, {[&] { order += 'b'; }});
  lists.add(5, 19, false, {[&] { order += 'x'; }});
  while (const auto timer = lists.take_due(20, 20)) timer->run();
  EXPECT_EQ(order, "abc");
  EXPECT_EQ(lists.next_expiry(), 24U);
}

}  // namespace
}  // namespace looplab
