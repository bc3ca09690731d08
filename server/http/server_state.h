#pragma once

#include <atomic>
#include <functional>

#include "common/in_flight.h"
#include "server/http/connection_table.h"
#include "server/http/request_reader.h"
#include "server/http/router.h"
#include "server/loop/turn_queue.h"
#include "server/loop/yield_budget.h"

namespace looplab::http {

// Not HTTP, but nginx's code for "the client left first". It is recorded, never sent.
constexpr int kClientGone = 499;

// Hears once of every request that is answered or reaches a handler. It must not throw.
using ReplyObserver = std::function<void(RouteId route, int status, Duration took)>;

// What a server's connections share.
struct ServerState {
  Loop& loop;
  const Router& router;
  const Limits limits;
  ReplyObserver on_reply = [](RouteId, int, Duration) {};

  BodyStore bodies{limits.max_bodies.value};
  std::unique_ptr<RequestReader> spare_reader;
  ConnectionTable connections{loop, limits};
  TurnQueue yielded{loop};  // connections with more to read or serve
  YieldBudget yield_budget;
  InFlight handlers;
  std::size_t reserved_bytes = 0;  // by streams, for replies that they hold
  bool is_full = false;            // a new client is waiting for a connection to close
  std::atomic<bool> shutting_down = false;
};

}  // namespace looplab::http
