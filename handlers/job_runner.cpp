#include "handlers/job_runner.h"

#include <fmt/format.h>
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
    : mode_{mode}, runtime_{runtime}, max_waiting_{max_waiting}, metrics_{metrics}, trace_{trace} {
  metrics_.threads = mode.threads(runtime);
}

std::optional<http::Reply> JobRunner::refusal_if_full() {
  if (metrics_.unfinished < std::max<std::size_t>(metrics_.threads + max_waiting_, 1)) return {};
  ++metrics_.rejected;
  return http::error_reply(
      503, fmt::format("the {} queue is full at {} jobs (--queue); try again shortly", mode_.name,
                       max_waiting_));
}

Task<http::Reply> JobRunner::run(std::unique_ptr<Job> job, std::stop_token stop) {
  TimedJob timed{*job, metrics_.queued};
  http::Reply reply;
  Outcome outcome = Outcome::finished;
  ++metrics_.unfinished;
  try {
    outcome = co_await mode_.run(runtime_, timed, stop);
    // A client that has gone reads no reply, so only a shutdown is worth explaining.
    reply = outcome == Outcome::finished
                ? http::Reply{.body = timed.result() + '\n'}
                : http::error_reply(503, "the server shut down before this job ended (--grace)");
  } catch (...) {
    reply = http::reply_to_current_exception();
  }
  --metrics_.unfinished;

  timed.leave_queue();  // if it was cancelled there
  const bool was_cancelled = outcome == Outcome::cancelled;
  ++(was_cancelled ? metrics_.cancelled : metrics_.finished);
  record(timed, was_cancelled ? "cancelled" : reply.status == 200 ? "finished" : "failed");
  reply.add_header("Server-Timing", fmt::format("queue;dur={:.3f}, run;dur={:.3f}, loop;dur={:.3f}",
                                                to_ms(timed.started - timed.accepted),
                                                to_ms(timed.stopped - timed.started),
                                                to_ms(runtime_.loop.context()->time_on_loop)));
  co_return reply;
}

void JobRunner::record(const TimedJob& job, const char* outcome) {
  metrics_.queue_wait.add(job.started - job.accepted);
  const bool had_thread = metrics_.threads > 0 && job.thread;
  trace_.add_job({
      .route = runtime_.loop.context()->route,
      .outcome = outcome,
      .track = had_thread ? trace_.track_of(*job.thread, mode_.name) : monitor::Trace::kLoopTrack,
      .accepted = job.accepted,
      .started = job.started,
      .stopped = job.stopped,
      .handed_back = runtime_.loop.update_time(),
  });
}

}  // namespace looplab
