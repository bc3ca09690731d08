#pragma once

#include <stop_token>
#include <string_view>

#include "server/loop/task.h"
#include "workers/jobs/job.h"
#include "workers/slicer.h"
#include "workers/thread_pool.h"

// A mode decides where a job's steps run and what happens between them, and nothing else.
// Read the five side by side: they are the lesson.

namespace looplab {

enum class Outcome { finished, cancelled };

// The places where steps can run.
struct Runtime {
  Runtime(Loop& event_loop, std::size_t worker_threads)
      : loop{event_loop}, slicer{event_loop}, workers{event_loop, worker_threads, "worker"} {}

  Loop& loop;
  Slicer slicer;
  ThreadPool workers;
};

using RunMode = Task<Outcome> (*)(Runtime&, Job&, std::stop_token);

struct Mode {
  std::string_view name;
  RunMode run;
  std::size_t (*threads)(const Runtime&);  // that it has besides the loop
  std::string_view summary;                // of where the steps run, for the dashboard
};

Task<Outcome> run_sync(Runtime& runtime, Job& job, std::stop_token stop);
Task<Outcome> run_microtask(Runtime& runtime, Job& job, std::stop_token stop);
Task<Outcome> run_sliced(Runtime& runtime, Job& job, std::stop_token stop);
Task<Outcome> run_pool(Runtime& runtime, Job& job, std::stop_token stop);
Task<Outcome> run_worker(Runtime& runtime, Job& job, std::stop_token stop);

}  // namespace looplab
