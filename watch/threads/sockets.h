#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "common/clock.h"

// The server's end of its connections, as the kernel lists them.

namespace looplab::threads {

using Inode = std::uint64_t;

struct ServerSocket {
  std::uint16_t port = 0;  // 0 for a Unix socket
  bool is_listening = false;
};

// In the network that `process` is in: every listener, and every connection to a TCP listener.
std::map<Inode, ServerSocket> server_sockets(pid_t process);

bool shares_our_network(pid_t process);  // as one in a container may not

std::set<Inode> watched_by_epoll(pid_t process, int descriptor);

// What a connection last received.
struct Input {
  Inode inode = 0;  // 0 until it has been accepted
  std::uint16_t port = 0;
  bool is_unread = false;
  Duration age{};
};

// For each connection to one of these ports, in our own network.
std::vector<Input> inputs_to(const std::set<std::uint16_t>& ports);

}  // namespace looplab::threads
