#pragma once

#include "handlers/job_table.h"
#include "server/http/reply.h"
#include "server/monitor/metrics.h"
#include "server/monitor/trace.h"

namespace looplab {

// What surrounds every job in one mode: the bound on its queue, its timing, and its reply.
class JobRunner {
 public:
  JobRunner(const Mode& mode, Runtime& runtime, std::size_t max_waiting,
            monitor::ModeMetrics& metrics, monitor::Trace& trace);

  std::optional<http::Reply> refusal_if_full();

  // Call it on the context of the request that the job belongs to.
  Task<http::Reply> run(std::unique_ptr<Job> job, std::stop_token stop);

 private:
  class TimedJob;

  void record(const TimedJob& job, const char* outcome);

  const Mode& mode_;
  Runtime& runtime_;
  const std::size_t max_waiting_;
  monitor::ModeMetrics& metrics_;
  monitor::Trace& trace_;
};

}  // namespace looplab
