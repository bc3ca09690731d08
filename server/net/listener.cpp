#include "server/net/listener.h"

#include <fmt/format.h>

namespace looplab {

Listener::Listener(Loop& loop, const Address& address, std::size_t clients_per_turn,
                   OnClient on_client)
    : loop_{loop},
      tcp_{loop.uv(), this, uv_tcp_init},
      clients_per_turn_{clients_per_turn},
      on_client_{std::move(on_client)} {
  int status = uv_tcp_bind(tcp_.get(), address.get(), 0);
  if (status == 0) {
    status = uv_listen(tcp_.stream(), SOMAXCONN, [](uv_stream_t* stream, int accept_status) {
      auto* self = owner_of<Listener>(stream);
      if (accept_status == 0)
        self->loop_.enter(Phase::poll, nullptr, [&] { self->on_connection(); });
    });
  }
  if (status < 0) {
    const char* fix = status == UV_EADDRINUSE ? "; stop what uses it, or pick another --port" : "";
    throw std::runtime_error{fmt::format("cannot listen on {}:{}: {}{}", address.host(),
                                         address.port(), uv_strerror(status), fix)};
  }
}

Address Listener::address() const {
  Address bound;
  int size = sizeof bound.storage;
  check_uv(uv_tcp_getsockname(tcp_.get(), bound.get(), &size), "cannot read the bound address");
  return bound;
}

void Listener::close() {
  loop_.clear_immediate(next_batch_);
  tcp_.close();
}

void Listener::on_connection() {
  // libuv offers no further client until this one has been accepted.
  client_is_waiting_ = accepted_this_turn_ == clients_per_turn_;
  if (client_is_waiting_) return;
  if (++accepted_this_turn_ == 1) next_batch_ = loop_.set_immediate([this] { start_next_batch(); });
  on_client_(tcp_.stream());
}

void Listener::start_next_batch() {
  accepted_this_turn_ = 0;
  if (client_is_waiting_) on_connection();
}

}  // namespace looplab
