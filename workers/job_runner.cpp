#include "workers/job_runner.h"

#include <unistd.h>

namespace looplab {

// Notes when and where a job's steps ran, so that no mode has to.
class JobRunner::TimedJob final : public Job {
 public:
  TimedJob(Job& job, std::atomic<std::size_t>& queued) : job_{job}, queued_{queued} { ++queued_; }

  Progress step() override {
    if (is_queued_) {
      leave_queue();
      progress.thread = gettid();
    }
    struct NoteEnd {
      ~NoteEnd() { stopped = Clock::now(); }
      Instant& stopped;
    } even_if_it_throws{stopped};
    return job_.step();
  }

  bool next_step_may_sleep() const override { return job_.next_step_may_sleep(); }
  std::string result() const override { return job_.result(); }

  void leave_queue() {
    if (!std::exchange(is_queued_, false)) return;
    --queued_;
    progress.started = stopped = Clock::now();
  }

  monitor::JobProgress progress;
  Instant stopped;

 private:
  Job& job_;
  std::atomic<std::size_t>& queued_;
  bool is_queued_ = true;
};

JobRunner::JobRunner(const Mode& mode, Runtime& runtime, std::size_t max_waiting,
                     monitor::ModeMetrics& metrics, monitor::Trace& trace)
    : mode_{mode},
      runtime_{runtime},
      threads_{mode.threads(runtime)},
      capacity_{std::max<std::size_t>(threads_ + max_waiting, 1)},
      metrics_{metrics},
      trace_{trace} {
  metrics_.read_gauges = [this] {
    return monitor::ModeGauges{threads_, unfinished_.count(), queued_};
  };
}

bool JobRunner::admit(std::size_t jobs) {
  const bool has_room = unfinished_.count() + jobs <= capacity_;
  if (!has_room) ++metrics_.rejected;
  return has_room;
}

Task<JobReport> JobRunner::run(Job& job, std::stop_token stop) {
  const auto unfinished = unfinished_.enter();
  TimedJob timed{job, queued_};
  trace_.follow(timed.progress, runtime_.loop.context()->route, threads_ > 0 ? mode_.name : "");
  JobReport report;
  try {
    report.outcome = co_await mode_.run(runtime_, timed, stop);
  } catch (...) {
    report.error = std::current_exception();
  }
  timed.leave_queue();  // if it was cancelled there
  report.queued = timed.progress.started.load() - timed.progress.accepted;
  report.ran = timed.stopped - timed.progress.started.load();
  record(timed, report);
  co_return report;
}

Task<std::vector<JobReport>> JobRunner::run_all(std::span<const std::unique_ptr<Job>> jobs,
                                                std::stop_token stop) {
  std::vector<JobReport> reports(jobs.size());
  std::vector<Task<JobReport>> started;
  started.reserve(jobs.size());
  // No exception may leave while a job runs: the caller would free it.
  try {
    for (const auto& job : jobs) started.push_back(run(*job, stop));
  } catch (...) {
    reports.back().error = std::current_exception();
  }
  for (std::size_t i = 0; i < started.size(); ++i) {
    try {
      Task<JobReport> task = std::move(started[i]);
      reports[i] = co_await task;
    } catch (...) {
      reports[i].error = std::current_exception();
    }
  }
  co_return reports;
}

void JobRunner::record(const TimedJob& job, const JobReport& report) {
  const bool was_cancelled = report.outcome == Outcome::cancelled;
  ++(was_cancelled ? metrics_.cancelled : metrics_.finished);
  metrics_.queue_wait.add(report.queued);
  const char* outcome = was_cancelled ? "cancelled" : report.error ? "failed" : "finished";
  trace_.add_job(job.progress, outcome, job.stopped, runtime_.loop.update_time());
}

}  // namespace looplab
