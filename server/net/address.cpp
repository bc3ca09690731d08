#include "server/net/address.h"

#include <fmt/format.h>
#include <unistd.h>
#include <uv.h>

#include <cstring>
#include <stdexcept>

namespace looplab {

std::string Address::host() const {
  char text[INET6_ADDRSTRLEN] = {};
  uv_ip_name(get(), text, sizeof text);
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]", text) : text;
}

std::uint16_t Address::port() const {
  // Both families keep the port in the same place.
  return ntohs(reinterpret_cast<const sockaddr_in*>(&storage)->sin_port);
}

Address Address::with_port(std::uint16_t port) const {
  Address other = *this;
  reinterpret_cast<sockaddr_in*>(&other.storage)->sin_port = htons(port);
  return other;
}

bool Address::is_loopback() const { return host().starts_with("127.") || host() == "[::1]"; }

// Only its own addresses can be bound.
bool Address::is_of_this_machine() const {
  const int socket = ::socket(storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const bool can_bind = bind(socket, with_port(0).get(), sizeof storage) == 0;
  close(socket);
  return can_bind;
}

std::vector<Address> resolve(std::string host, std::uint16_t port) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.ends_with(".localhost")) host = "localhost";  // by RFC 6761, as in curl and browsers
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    if (host == "localhost") return resolve("127.0.0.1", port);  // an image may have no hosts file
    throw std::runtime_error{fmt::format("cannot resolve '{}': {}", host, gai_strerror(error))};
  }
  std::vector<Address> addresses;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::memcpy(addresses.emplace_back().get(), each->ai_addr, each->ai_addrlen);
  }
  freeaddrinfo(found);
  return addresses;
}

}  // namespace looplab
