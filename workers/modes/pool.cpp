#include "server/loop/shared_pool.h"
#include "workers/modes/modes.h"

namespace looplab {

// Runs in libuv's shared pool, like crypto.pbkdf2. The loop is free, but the pool's four threads
// also do all file I/O, which now queues behind these jobs.
Task<Outcome> run_pool(Runtime& runtime, Job& job, std::stop_token stop) {
  Progress progress = Progress::more;
  const Callback work = [&] {
    while (progress == Progress::more && !stop.stop_requested()) progress = job.step();
  };
  co_await run_in_shared_pool(runtime.loop, work, stop);
  co_return progress == Progress::done ? Outcome::finished : Outcome::cancelled;
}

}  // namespace looplab
