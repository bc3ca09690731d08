#include "workers/modes/modes.h"

namespace looplab {

// Runs on the loop from start to end, like pbkdf2Sync. Nobody else is heard meanwhile, so not
// even the news that this client has left can arrive.
Task<Outcome> run_sync(Runtime& /*runtime*/, Job& job, std::stop_token /*stop*/) {
  while (job.step() == Progress::more) {
  }
  co_return Outcome::finished;
}

}  // namespace looplab
