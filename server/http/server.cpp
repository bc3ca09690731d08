#include "server/http/server.h"

#include <algorithm>

#include "server/http/connection.h"
#include "server/loop/wait_until.h"

namespace looplab::http {
namespace {

constexpr Duration kSweepPeriod = 100ms;
constexpr Duration kShutdownCheckPeriod = 2ms;
constexpr Duration kTimeToReadLastReplies = 1s;

// Few enough that a new client is read before it could be the one that has waited longest.
std::size_t clients_per_turn(const Limits& limits) {
  return std::max<std::size_t>(limits.spare_connections() / 2, 1);
}

}  // namespace

Server::Server(Loop& loop, const Router& router, const Address& address, const Limits& limits)
    : context_{loop, router, limits},
      listener_{loop, address, clients_per_turn(limits),
                [this](uv_stream_t* listener) { accept(listener); }},
      next_sweep_{loop.set_timeout(kSweepPeriod, [this] { sweep(); })} {}

void Server::accept(uv_stream_t* listener) {
  ConnectionTable& connections = context_.connections;
  if (connections.size() >= context_.limits.max_connections) connections.close_longest_waiting();
  Connection::accept(context_, listener);
}

void Server::sweep() {
  const bool finished = context_.connections.enforce_limits();
  next_sweep_ = context_.loop.set_timeout(finished ? kSweepPeriod : 1ms, [this] { sweep(); });
}

Task<> Server::shut_down(Duration grace) {
  const auto no_handlers = [this] { return context_.handlers_running == 0; };
  const auto no_connections = [this] { return context_.connections.size() == 0; };
  context_.shutting_down = true;
  listener_.close();

  co_await wait_until(context_.loop, no_handlers, kShutdownCheckPeriod, Clock::now() + grace);
  for (const auto& connection : context_.connections.all()) connection->stop_handler();
  co_await wait_until(context_.loop, no_handlers, kShutdownCheckPeriod);

  for (const auto& connection : context_.connections.all()) connection->hang_up();
  co_await wait_until(context_.loop, no_connections, kShutdownCheckPeriod,
                      Clock::now() + kTimeToReadLastReplies);
  for (const auto& connection : context_.connections.all()) connection->close();
  context_.loop.clear_timer(next_sweep_);
}

}  // namespace looplab::http
