#pragma once

#include <list>

#include "loadtests/client/client.h"

namespace looplab::loadtests {

// Has the server accept each client's connection, by asking `greeting` on it. A blocked server may
// accept only one a turn, so whoever connects during a load mostly measures that queue.
//
// Stops at the first that is not answered and kept open, since the server then takes no more.
Task<> open_connections(std::list<Client>& clients, Message greeting);

std::size_t count_accepted(const std::list<Client>& clients);

}  // namespace looplab::loadtests
