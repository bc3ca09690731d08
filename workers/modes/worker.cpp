#include "server/loop/yield_budget.h"
#include "workers/modes/modes.h"

namespace looplab {

// Runs on a thread that does nothing else, like worker_threads. The loop and the shared pool
// both stay free, and between steps the thread lets the loop have its core.
Task<Outcome> run_worker(Runtime& runtime, Job& job, std::stop_token stop) {
  Progress progress = Progress::more;
  const Callback work = [&] {
    thread_local YieldBudget yield_budget;
    while (progress == Progress::more && !stop.stop_requested()) {
      yield_budget.yield_cpu();
      progress = job.step();
    }
  };
  co_await runtime.workers.run(work, stop);
  co_return progress == Progress::done ? Outcome::finished : Outcome::cancelled;
}

}  // namespace looplab
