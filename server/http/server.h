#pragma once

#include "server/http/context.h"
#include "server/net/listener.h"

namespace looplab::http {

// An HTTP/1.1 server on one loop. It keeps that loop running until `shut_down` has finished, and
// must outlive the loop's last turn.
class Server {
 public:
  Server(Loop& loop, const Router& router, const Address& address, const Limits& limits);

  void observe(ReplyObserver on_reply) { context_.on_reply = std::move(on_reply); }

  Address address() const { return listener_.address(); }
  std::size_t connection_count() const { return context_.connections.size(); }
  std::size_t body_bytes_held() const { return context_.bodies.bytes_held(); }

  // Once this is set no handler starts. A signal handler may set it, ahead of `shut_down`.
  std::atomic<bool>& shutting_down() { return context_.shutting_down; }

  // Stops accepting, gives running handlers `grace` to reply, stops the rest, and closes.
  Task<> shut_down(Duration grace);

 private:
  void accept(uv_stream_t* listener);
  void sweep();

  Context context_;
  Listener listener_;
  TimerId next_sweep_;
};

}  // namespace looplab::http
