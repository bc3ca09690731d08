#pragma once

#include <atomic>
#include <exception>
#include <span>

#include "common/in_flight.h"
#include "server/monitor/metrics.h"
#include "server/monitor/trace.h"
#include "workers/modes/modes.h"

namespace looplab {

struct JobReport {
  Outcome outcome = Outcome::finished;
  std::exception_ptr error;  // if a step threw
  Duration queued{};         // before the first step
  Duration ran{};            // from the first step to the last
};

// What surrounds every job in one mode: the bound on its queue, and its timing.
class JobRunner {
 public:
  JobRunner(const Mode& mode, Runtime& runtime, std::size_t max_waiting,
            monitor::ModeMetrics& metrics, monitor::Trace& trace);
  JobRunner(const JobRunner&) = delete;
  JobRunner& operator=(const JobRunner&) = delete;

  // Whether the queue has room for more jobs. A no is counted as a rejection. A yes reserves
  // nothing, so call `run` before the loop takes its next callback.
  bool admit(std::size_t jobs);
  std::size_t capacity() const { return capacity_; }

  // Call it in the context of the request that the job belongs to.
  Task<JobReport> run(Job& job, std::stop_token stop);

  // Starts them all and waits for every one, like Promise.allSettled.
  Task<std::vector<JobReport>> run_all(std::span<const std::unique_ptr<Job>> jobs,
                                       std::stop_token stop);

 private:
  class TimedJob;

  void record(const TimedJob& job, const JobReport& report);

  const Mode& mode_;
  Runtime& runtime_;
  const std::size_t threads_;
  const std::size_t capacity_;
  InFlight unfinished_;
  std::atomic<std::size_t> queued_ = 0;  // lowered by whichever thread takes a job's first step
  monitor::ModeMetrics& metrics_;
  monitor::Trace& trace_;
};

}  // namespace looplab
