#pragma once

#include <functional>
#include <memory>

#include "common/clock.h"
#include "server/loop/route_id.h"

namespace looplab {

using Callback = std::function<void()>;

// The request that the loop is working for. A callback inherits the context of the code that
// queued it, as with Node's AsyncLocalStorage, so a whole chain's time adds up on one request.
struct RequestContext {
  RouteId route;
  Duration time_on_loop{};
};

struct QueuedCallback {
  Callback run;
  std::shared_ptr<RequestContext> context;  // null for the server's own work
};

}  // namespace looplab
