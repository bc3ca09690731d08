#pragma once

#include <functional>

#include "server/loop/loop.h"
#include "server/net/address.h"

namespace looplab {

// A listening socket that takes a bounded number of clients in each turn. libuv 1.44 would take
// its whole backlog, and thousands of them at once are a stall.
class Listener {
 public:
  using OnClient = std::function<void(uv_stream_t* accept_from)>;  // must accept the client

  Listener(Loop& loop, const Address& address, std::size_t clients_per_turn, OnClient on_client);

  Address address() const;
  void close();

 private:
  void on_connection();
  void start_next_batch();

  Loop& loop_;
  Handle<uv_tcp_t> tcp_;
  std::size_t clients_per_turn_;
  OnClient on_client_;
  std::size_t accepted_this_turn_ = 0;
  bool client_is_waiting_ = false;
  ImmediateId next_batch_{};
};

}  // namespace looplab
