#pragma once

#include <list>

#include "loadtests/client/client.h"

namespace looplab::loadtests {

struct OpenConnections {
  std::list<Client> clients;
  Duration longest_wait{};  // for a greeting that had no queue of others before it
};

// Clients whose connections the server has accepted, having answered `greeting` on each. A blocked
// server may accept only one a turn, so whoever connects during a load mostly measures that queue.
//
// It opens as many as `wanted`, unless the server is full sooner, and leaves it room for `spare`
// more. If the server keeps no connection open, the clients connect as they are used.
Task<OpenConnections> open_connections(Loop& loop, const Target& target, Message greeting,
                                       std::size_t wanted, std::size_t spare);

std::size_t count_accepted(const std::list<Client>& clients);

}  // namespace looplab::loadtests
