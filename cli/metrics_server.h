#pragma once

#include <functional>
#include <thread>

#include "server/net/address.h"

namespace looplab::cli {

struct HostAndPort {
  std::string host;
  std::uint16_t port = 0;
};

HostAndPort parse_host_and_port(std::string_view text);  // throws with the cause

// Serves /metrics from a loop and a thread of its own, for as long as it lives.
class MetricsServer {
 public:
  // Throws if it cannot listen. `read` is called on that thread.
  MetricsServer(const HostAndPort& place, std::function<std::string()> read);

  const Address& address() const { return address_; }

 private:
  Address address_;
  std::jthread thread_;
};

}  // namespace looplab::cli
