#include "server/loop/courtesy.h"
#include "workers/modes/modes.h"

namespace looplab {

// Runs on a thread that does nothing else, like worker_threads. The loop and the shared pool
// both stay free, and between steps the thread lets the loop have its core.
Task<Outcome> run_worker(Runtime& runtime, Job& job, std::stop_token stop) {
  Progress progress = Progress::more;
  const Callback work = [&] {
    thread_local Courtesy courtesy;
    while (progress == Progress::more && !stop.stop_requested()) {
      courtesy.offer_core();
      progress = job.step();
    }
  };
  co_await runtime.workers.run(work, stop);
  co_return progress == Progress::done ? Outcome::finished : Outcome::cancelled;
}

}  // namespace looplab
