#pragma once

#include <functional>
#include <memory>

#include "common/clock.h"

namespace looplab {

using Callback = std::function<void()>;

// Who the loop is working for. A callback inherits the context of the code that queued it, so
// the time of a whole chain of callbacks adds up on the request that began it.
struct RequestContext {
  const char* route;  // outlives the loop's last turn, and is compared by address
  Duration time_on_loop{};
};

struct QueuedCallback {
  Callback run;
  std::shared_ptr<RequestContext> context;
};

}  // namespace looplab
