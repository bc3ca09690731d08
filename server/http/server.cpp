#include "server/http/server.h"

#include <new>

#include "server/http/connection.h"

namespace looplab::http {
namespace {

constexpr Duration kSweepPeriod = 100ms;
constexpr Duration kTimeToReadLastReplies = 1s;

}  // namespace

Server::Server(Loop& loop, const Router& router, const Address& address, const Limits& limits)
    : state_{loop, router, limits},
      listener_{loop, address, [this](uv_stream_t* listener) { return accept(listener); }},
      sweep_timer_{loop.set_interval(kSweepPeriod, [this] {
        // libuv reports a disconnect only while it is reading, which backpressure may have stopped.
        state_.connections.for_each(ConnectionState::handling,
                                    &Connection::stop_handler_if_client_left);
        sweep();
        if (stop_handlers_at_) continue_shutdown();
      })} {}

bool Server::accept(uv_stream_t* listener) {
  state_.is_full = !state_.connections.make_room();
  if (state_.is_full) return false;
  try {
    Connection::accept(state_, listener);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

// Does whatever has fallen due, a little in each turn.
void Server::sweep() {
  if (state_.connections.enforce_limits() && state_.bodies.free_stale_blocks()) return;
  state_.loop.set_immediate(rest_of_sweep_, [this] { sweep(); });
}

void Server::shut_down(Duration grace) noexcept {
  state_.shutting_down = true;
  listener_.close();
  stop_handlers_at_ = state_.loop.update_time() + grace;
  continue_shutdown();
}

void Server::continue_shutdown() {
  ConnectionTable& connections = state_.connections;
  const Instant now = state_.loop.now();
  if (state_.handlers.count() > 0) {
    if (now >= stop_handlers_at_) connections.for_each_open(&Connection::stop_handler);
    return;
  }
  if (!close_all_at_) close_all_at_ = now + kTimeToReadLastReplies;
  connections.for_each_open(now < close_all_at_ ? &Connection::hang_up : &Connection::close);
  if (connections.open_count() == 0) state_.loop.clear_timer(sweep_timer_);
}

}  // namespace looplab::http
