#pragma once

#include <functional>

#include "server/loop/loop.h"
#include "server/net/address.h"

namespace looplab {

// A listening socket that takes a bounded number of clients in each turn. libuv 1.44 would take
// its whole backlog, and thousands of them at once are a stall.
class Listener {
 public:
  // Accepts the client, or returns false to leave it and those behind it in the kernel's backlog.
  // It is then offered again a millisecond later.
  using OnClient = std::function<bool(uv_stream_t* accept_from)>;

  // Throws a std::system_error if it cannot listen.
  Listener(Loop& loop, const Address& address, OnClient on_client);

  Address address() const;
  void close();

 private:
  void offer_client();
  void retry_soon();

  Loop& loop_;
  Handle<uv_tcp_t> tcp_;
  Handle<uv_timer_t> retry_;
  OnClient on_client_;
  CallbackQueue::Node next_turn_;
  int accepted_this_turn_ = 0;
};

}  // namespace looplab
