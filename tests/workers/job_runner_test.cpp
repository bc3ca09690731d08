#include "workers/job_runner.h"

#include <gtest/gtest.h>

#include "handlers/job_table.h"
#include "tests/support/failing_allocations.h"

namespace looplab {
namespace {

struct ThreeStepJob final : Job {
  Progress step() override {
    if (throws) throw 42;
    return ++steps < 3 ? Progress::more : Progress::done;
  }
  bool next_step_may_sleep() const override { return steps == 1; }
  std::string result() const override { return "{}"; }

  bool throws = false;
  int steps = 0;
};

class JobRunnerTest : public testing::TestWithParam<Mode> {
 protected:
  Task<> run_and_keep_report(Job& job) {
    try {
      report = co_await runner.run(job, {});
    } catch (const std::bad_alloc&) {
      report = JobReport{.error = std::current_exception()};
    }
  }

  void run(Job& job, AllocationPlan plan = {}) {
    report.reset();
    loop.run([&] {
      loop.switch_context(std::make_shared<RequestContext>(RequestContext{RouteId::server}));
      allocation_plan() = plan;
      run_and_keep_report(job);
    });
  }

  std::size_t jobs_held() const {
    return metrics.read_gauges().unfinished + metrics.read_gauges().queued;
  }

  Loop loop;
  Runtime runtime{loop, 1};
  RouteNames names;
  monitor::ModeMetrics metrics;
  monitor::Trace trace{names};
  JobRunner runner{GetParam(), runtime, 1, metrics, trace};
  std::optional<JobReport> report;
};

TEST_P(JobRunnerTest, AJobThatThrowsIsReportedAndTheModeGoesOn) {
  ThreeStepJob job;
  job.throws = true;
  run(job);
  EXPECT_THROW(std::rethrow_exception(report.value().error), int);
  job.throws = false;
  run(job);
  EXPECT_FALSE(report.value().error);
  EXPECT_EQ(job.steps, 3);
  EXPECT_EQ(metrics.finished, 2U);
  EXPECT_EQ(jobs_held(), 0U);
}

TEST_P(JobRunnerTest, RunningOutOfMemoryAtAnyPointEndsTheJobAndFreesItsPlace) {
  constexpr std::size_t kForEver = SIZE_MAX;
  bool ran_out = true;
  for (std::size_t succeeding = 1; ran_out; ++succeeding) {
    ThreeStepJob job;
    run(job, {succeeding, kForEver});
    ran_out = std::exchange(allocation_plan(), {}).failing != kForEver;
    ASSERT_TRUE(report) << succeeding;
    EXPECT_TRUE(report->error || job.steps == 3) << succeeding;
    EXPECT_EQ(jobs_held(), 0U) << succeeding;
  }
  EXPECT_FALSE(report->error);
}

INSTANTIATE_TEST_SUITE_P(EveryMode, JobRunnerTest,
                         testing::ValuesIn(modes().begin(), modes().end()),
                         [](const auto& mode) { return std::string{mode.param.name}; });

}  // namespace
}  // namespace looplab
