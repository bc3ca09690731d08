#include "workers/job_runner.h"

#include <unistd.h>

namespace looplab {

// Notes when and where a job's steps ran, so that no mode has to.
class JobRunner::TimedJob final : public Job {
 public:
  TimedJob(Job& job, std::atomic<std::size_t>& queued) : job_{job}, queued_{queued} { ++queued_; }

  Progress step() override {
    leave_queue();
    if (!thread) thread = gettid();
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
    started = stopped = Clock::now();
  }

  const Instant accepted = Clock::now();
  Instant started;
  Instant stopped;
  std::optional<int> thread;  // that took the first step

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

bool JobRunner::admit() {
  const bool has_room = unfinished_.count() < capacity_;
  if (!has_room) ++metrics_.rejected;
  return has_room;
}

Task<JobReport> JobRunner::run(Job& job, std::stop_token stop) {
  const auto unfinished = unfinished_.enter();
  TimedJob timed{job, queued_};
  JobReport report;
  try {
    report.outcome = co_await mode_.run(runtime_, timed, stop);
  } catch (...) {
    report.error = std::current_exception();
  }
  timed.leave_queue();  // if it was cancelled there
  report.queued = timed.started - timed.accepted;
  report.ran = timed.stopped - timed.started;
  record(timed, report);
  co_return report;
}

void JobRunner::record(const TimedJob& job, const JobReport& report) {
  const bool was_cancelled = report.outcome == Outcome::cancelled;
  ++(was_cancelled ? metrics_.cancelled : metrics_.finished);
  metrics_.queue_wait.add(report.queued);
  const bool had_thread = threads_ > 0 && job.thread;
  trace_.add_job({
      .route = runtime_.loop.context()->route,
      .outcome = was_cancelled  ? "cancelled"
                 : report.error ? "failed"
                                : "finished",
      .track = had_thread ? trace_.track_of(*job.thread, mode_.name) : monitor::Trace::kLoopTrack,
      .accepted = job.accepted,
      .started = job.started,
      .stopped = job.stopped,
      .handed_back = runtime_.loop.update_time(),
  });
}

}  // namespace looplab
