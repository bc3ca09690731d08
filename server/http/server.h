#pragma once

#include <optional>

#include "server/http/server_state.h"
#include "server/net/listener.h"

namespace looplab::http {

// An HTTP/1.1 server on one loop. It keeps that loop running until it has shut down, and must
// outlive the loop's last turn. The program must ignore SIGPIPE, as any that uses libuv must.
//
//   Server server{loop, router, resolve("127.0.0.1", 8080).front()};
//   loop.run();
class Server {
 public:
  Server(Loop& loop, const Router& router, const Address& address, const Limits& limits = {});

  void observe(ReplyObserver on_reply) { state_.on_reply = std::move(on_reply); }

  Address address() const { return listener_.address(); }
  std::size_t connection_count() const { return state_.connections.open_count(); }
  std::size_t body_bytes_held() const { return state_.bodies.bytes_held(); }
  std::size_t reply_bytes_held() const { return state_.connections.unsent_bytes(); }
  std::size_t reply_bytes_reserved() const { return state_.reserved_bytes; }

  // Once this is set no handler starts. A signal handler may set it, ahead of `shut_down`.
  std::atomic<bool>& shutting_down() { return state_.shutting_down; }

  // Stops accepting, gives running handlers `grace` to reply, stops the rest, and closes.
  void shut_down(Duration grace) noexcept;

 private:
  bool accept(uv_stream_t* listener);
  void sweep();
  void continue_shutdown();

  ServerState state_;
  Listener listener_;
  TimerId sweep_timer_;
  CallbackQueue::Node rest_of_sweep_;
  std::optional<Instant> stop_handlers_at_;
  std::optional<Instant> close_all_at_;
};

}  // namespace looplab::http
