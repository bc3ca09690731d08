#include "handlers/job_runner.h"

#include <gmock/gmock.h>

#include "workers/jobs/spin.h"

namespace looplab {
namespace {

struct ThrowingJob final : Job {
  Progress step() override { throw std::runtime_error{"out of luck"}; }
  std::string result() const override { return "{}"; }
};

Task<> run_bad_then_good(JobRunner& runner, std::vector<http::Reply>& replies) {
  http::Reply reply = co_await runner.run(std::make_unique<ThrowingJob>(), {});
  replies.push_back(reply);
  reply = co_await runner.run(make_spin_job(1ms), {});
  replies.push_back(reply);
}

TEST(JobRunner, AJobThatThrowsGivesOne500AndTheModeGoesOn) {
  Loop loop;
  Runtime runtime{loop, 1};
  for (const Mode& mode : modes()) {
    monitor::ModeMetrics metrics;
    monitor::Trace trace;
    JobRunner runner{mode, runtime, 1, metrics, trace};
    std::vector<http::Reply> replies;
    loop.run([&] {
      loop.switch_context(std::make_shared<RequestContext>(RequestContext{"/test"}));
      run_bad_then_good(runner, replies);
    });
    ASSERT_EQ(replies.size(), 2U) << mode.name;
    EXPECT_EQ(replies[0].status, 500);
    EXPECT_THAT(replies[0].body, testing::HasSubstr("out of luck"));
    EXPECT_EQ(replies[1].status, 200);
    EXPECT_EQ(metrics.unfinished + metrics.queued, 0U);
  }
}

}  // namespace
}  // namespace looplab
