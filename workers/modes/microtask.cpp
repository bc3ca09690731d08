#include "server/loop/awaitables.h"
#include "workers/modes/modes.h"

namespace looplab {

// Awaits between steps, like `await null`, and so seems to yield. But the loop empties the
// microtask queue before it polls again: this blocks exactly as `sync` does.
Task<Outcome> run_microtask(Runtime& /*runtime*/, Job& job, std::stop_token /*stop*/) {
  while (job.step() == Progress::more) {
    co_await microtask();
  }
  co_return Outcome::finished;
}

}  // namespace looplab
