#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "server/http/connection_table.h"
#include "server/http/router.h"
#include "server/loop/turn_queue.h"

namespace looplab::http {

// Not HTTP, but nginx's code for "the client left first". It is recorded, never sent.
constexpr int kClientGone = 499;

// Hears once of every request that reached a route.
using ReplyObserver = std::function<void(const char* route, int status, Duration took)>;

// What a server's connections share.
struct Context {
  Loop& loop;
  const Router& router;
  const Limits limits;
  ReplyObserver on_reply;

  BodyStore bodies{loop};
  ConnectionTable connections{loop, limits};
  TurnQueue giving_way{loop};
  std::string output;  // replies gather here, and are written before the callback ends
  std::size_t handlers_running = 0;
  std::atomic<bool> shutting_down = false;
};

}  // namespace looplab::http
