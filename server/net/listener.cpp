#include "server/net/listener.h"

#include <fmt/format.h>

namespace looplab {
namespace {

constexpr int kClientsPerTurn = 64;

}  // namespace

Listener::Listener(Loop& loop, const Address& address, OnClient on_client)
    : loop_{loop},
      tcp_{loop.uv(), this, uv_tcp_init},
      retry_{loop.uv(), this, uv_timer_init},
      on_client_{std::move(on_client)} {
  const auto on_connection = [](uv_stream_t* stream, int status) {
    auto* self = owner_of<Listener>(stream);
    if (status == 0) self->loop_.enter(Phase::poll, nullptr, [self] { self->offer_client(); });
  };
  const std::string action = fmt::format("cannot listen on {}:{}", address.host(), address.port());
  check_uv(uv_tcp_bind(tcp_.get(), address.get(), 0), action.c_str());
  check_uv(uv_listen(tcp_.stream(), SOMAXCONN, on_connection), action.c_str());
}

Address Listener::address() const {
  Address bound;
  int size = sizeof bound.storage;
  check_uv(uv_tcp_getsockname(tcp_.get(), bound.get(), &size), "cannot read the bound address");
  return bound;
}

void Listener::close() {
  retry_.close();
  tcp_.close();
}

// libuv offers no further client until this one has been accepted.
void Listener::offer_client() {
  if (accepted_this_turn_ == kClientsPerTurn || !on_client_(tcp_.stream())) return retry_soon();
  ++accepted_this_turn_;
  loop_.set_immediate(next_turn_, [this] { accepted_this_turn_ = 0; });
}

// With a libuv timer, which unlike the loop's own needs no memory to start.
void Listener::retry_soon() {
  const auto retry = [](uv_timer_t* handle) {
    auto* self = owner_of<Listener>(handle);
    self->loop_.enter(Phase::timers, nullptr, [self] { self->offer_client(); });
  };
  uv_timer_start(retry_.get(), retry, 1, 0);
}

}  // namespace looplab
