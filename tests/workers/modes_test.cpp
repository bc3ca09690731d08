#include "workers/modes/modes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <list>
#include <set>

#include "common/cpu_time.h"

namespace looplab {
namespace {

struct ScriptedJob final : Job {
  explicit ScriptedJob(std::function<Progress()> each_step) : script{std::move(each_step)} {}
  Progress step() override { return script(); }
  bool next_step_may_sleep() const override { return sleeps; }
  std::string result() const override { return "{}"; }

  std::function<Progress()> script;
  bool sleeps = false;
  std::stop_source stop;
  std::optional<Outcome> outcome;
};

Task<> run_job(RunMode mode, Runtime& runtime, ScriptedJob& job) {
  job.outcome = co_await mode(runtime, job, job.stop.get_token());
}

class ModesTest : public testing::Test {
 protected:
  // Whether an immediate queued after the job began could run before the job ended.
  bool loop_turns_during(RunMode mode, Duration time_allowed) {
    std::atomic<bool> turned = false;
    bool saw_turn = false;
    const Instant give_up = Clock::now() + time_allowed;
    ScriptedJob job{[&] {
      saw_turn = turned;
      return saw_turn || Clock::now() > give_up ? Progress::done : Progress::more;
    }};
    loop.run([&] {
      run_job(mode, runtime, job);
      loop.set_immediate([&] { loop.set_immediate([&] { turned = true; }); });
    });
    return saw_turn;
  }

  Loop loop;
  Runtime runtime{loop, 1};
};

TEST_F(ModesTest, SyncAndMicrotaskStarveTheLoopAndTheOthersDoNot) {
  EXPECT_FALSE(loop_turns_during(run_sync, 200ms));
  EXPECT_FALSE(loop_turns_during(run_microtask, 200ms));
  EXPECT_TRUE(loop_turns_during(run_sliced, 20s));
  EXPECT_TRUE(loop_turns_during(run_pool, 20s));
  EXPECT_TRUE(loop_turns_during(run_worker, 20s));
}

TEST_F(ModesTest, ARunningJobTakesNoFurtherStepOnceStopped) {
  for (const RunMode mode : {run_pool, run_worker}) {
    std::latch began{1};
    std::latch release{1};
    int steps = 0;
    ScriptedJob job{[&] {
      if (++steps == 1) began.count_down();
      release.wait();
      return Progress::more;
    }};
    loop.run([&] {
      run_job(mode, runtime, job);
      began.wait();
      job.stop.request_stop();
      release.count_down();
    });
    EXPECT_EQ(job.outcome, Outcome::cancelled);
    EXPECT_EQ(steps, 1);
  }
}

TEST_F(ModesTest, AQueuedJobEndsWhileTheOnlyWorkerIsStillHeld) {
  std::latch release{1};
  ScriptedJob holder{[&] {
    release.wait();
    return Progress::done;
  }};
  ScriptedJob queued{[] { return Progress::done; }};
  TimerId watch;
  loop.run([&] {
    run_job(run_worker, runtime, holder);
    run_job(run_worker, runtime, queued);
    queued.stop.request_stop();
    watch = loop.set_interval(1ms, [&] {
      if (!queued.outcome) return;
      release.count_down();
      loop.clear_timer(watch);
    });
  });
  EXPECT_EQ(queued.outcome, Outcome::cancelled);
  EXPECT_EQ(holder.outcome, Outcome::finished);
}

TEST_F(ModesTest, SlicedJobsShareOneBudgetPerTurnAndAllStopAtOnce) {
  std::list<ScriptedJob> jobs;
  int steps_this_turn = 0;
  int most_steps_in_a_turn = 0;
  std::set<int> served;
  int turns_since_stop = 0;
  const Callback each_turn = [&] {
    most_steps_in_a_turn = std::max(most_steps_in_a_turn, std::exchange(steps_this_turn, 0));
    if (served.size() == jobs.size() && turns_since_stop++ == 0) {
      for (ScriptedJob& job : jobs) job.stop.request_stop();
    }
    const auto has_ended = [](const ScriptedJob& job) { return job.outcome.has_value(); };
    if (!std::ranges::all_of(jobs, has_ended)) loop.set_immediate(each_turn);
  };
  loop.run([&] {
    for (int i = 0; i < 128; ++i) {
      run_job(run_sliced, runtime, jobs.emplace_back([&, i] {
        served.insert(i);
        ++steps_this_turn;
        burn_cpu(100us);
        return Progress::more;
      }));
    }
    each_turn();
  });
  EXPECT_LE(most_steps_in_a_turn, Slicer::kBudgetPerTurn / 100us);
  EXPECT_LE(turns_since_stop, 3);
}

TEST_F(ModesTest, SlicedMovesAStepThatMaySleepOffTheLoop) {
  std::thread::id ran_on;
  ScriptedJob job{[&] {
    ran_on = std::this_thread::get_id();
    return Progress::done;
  }};
  job.sleeps = true;
  loop.run([&] { run_job(run_sliced, runtime, job); });
  EXPECT_EQ(job.outcome, Outcome::finished);
  EXPECT_NE(ran_on, std::this_thread::get_id());
}

}  // namespace
}  // namespace looplab
