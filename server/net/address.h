#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

namespace looplab {

// An IPv4 or IPv6 address with its port.
struct Address {
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  std::string host() const;  // an IPv6 address is in brackets, as in a URL
  std::uint16_t port() const;
  Address with_port(std::uint16_t port) const;
  bool is_loopback() const;
  bool is_of_this_machine() const;

  sockaddr_storage storage{};
};

// Every address of a name or a literal, best first. It blocks, so call it before the loop runs.
std::vector<Address> resolve(std::string host, std::uint16_t port);

}  // namespace looplab
