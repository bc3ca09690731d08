#include "server/loop/task.h"

#include <gtest/gtest.h>

#include <latch>

#include "server/loop/awaitables.h"
#include "server/loop/shared_pool.h"

namespace looplab {
namespace {

Task<char> letter_at_once() { co_return 'b'; }

Task<> await_finished_task(std::string& order) {
  order += 'a';
  const char letter = co_await letter_at_once();
  order += letter;
}

TEST(Task, RunsAtOnceAndAwaitingASettledValueCostsOneMicrotask) {
  Loop loop;
  std::string order;
  loop.run([&] {
    loop.queue_microtask([&] { order += '1'; });
    await_finished_task(order);
    loop.queue_microtask([&] { order += '2'; });
    order += '.';
  });
  EXPECT_EQ(order, "a.1b2");
}

Task<> visit_phases(Loop& loop, std::vector<Phase>& phases) {
  co_await timeout(loop, 1ms);
  phases.push_back(loop.phase());
  co_await immediate(loop);
  phases.push_back(loop.phase());
  co_await microtask();
  phases.push_back(loop.phase());
}

TEST(Task, ResumesInThePhaseThatItAwaited) {
  Loop loop;
  std::vector<Phase> phases;
  loop.run([&] { visit_phases(loop, phases); });
  EXPECT_EQ(phases, (std::vector{Phase::timers, Phase::check, Phase::check}));
}

Task<> catch_from_pool(Loop& loop, std::string& caught) {
  const Callback work = [] { throw std::runtime_error{"from the pool"}; };
  try {
    co_await run_in_shared_pool(loop, work, {});
  } catch (const std::runtime_error& error) {
    caught = error.what();
  }
}

TEST(SharedPool, AnExceptionReachesTheWaiter) {
  Loop loop;
  std::string caught;
  loop.run([&] { catch_from_pool(loop, caught); });
  EXPECT_EQ(caught, "from the pool");
}

TEST(SharedPool, QueuedWorkAndReadsCanBeWithdrawnWhileEveryThreadIsHeld) {
  Loop loop;
  std::latch release{1};
  std::stop_source stop;
  bool ran = false;
  ssize_t result = 0;
  char byte = 0;
  loop.run([&] {
    for (std::size_t i = 0; i < shared_pool_size(); ++i) {
      run_in_shared_pool(loop, [&] { release.wait(); }, {});
    }
    run_in_shared_pool(
        loop, [&] { ran = true; }, stop.get_token());
    read_file(loop, 0, {&byte, 1}, stop.get_token(), [&](ssize_t status) {
      result = status;
      release.count_down();
    });
    stop.request_stop();
  });
  EXPECT_FALSE(ran);
  EXPECT_EQ(result, UV_ECANCELED);
}

}  // namespace
}  // namespace looplab
