#include "server/loop/shared_pool.h"
#include "workers/modes/modes.h"

namespace looplab {

// Runs on the loop, but lets it poll for I/O after every slice, like partitioning with
// setImmediate. A step that may sleep cannot fit a slice, so it goes to the pool, like fs.read.
Task<Outcome> run_sliced(Runtime& runtime, Job& job, std::stop_token stop) {
  Progress progress = Progress::more;
  const Callback step = [&] { progress = job.step(); };
  Instant slice_end;
  while (progress == Progress::more) {
    if (stop.stop_requested()) co_return Outcome::cancelled;
    if (Clock::now() >= slice_end) {
      slice_end = co_await runtime.slicer.next_slice(stop);
    } else if (job.next_step_may_sleep()) {
      co_await run_in_shared_pool(runtime.loop, step, stop);
      slice_end = {};
    } else {
      step();
    }
  }
  co_return Outcome::finished;
}

}  // namespace looplab
