#pragma once

#include <functional>
#include <memory>

#include "common/clock.h"

namespace looplab {

using Callback = std::function<void()>;

// Who the loop is working for. A callback inherits the account of the code that queued it, so
// the time of a whole chain of callbacks adds up on the request that began it.
struct Account {
  const char* route;  // outlives the loop's last turn, and is compared by address
  Duration held{};    // time spent on the loop so far
};

struct QueuedCallback {
  Callback run;
  std::shared_ptr<Account> account;
};

}  // namespace looplab
