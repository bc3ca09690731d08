#pragma once

#include <filesystem>
#include <set>

#include "loadtests/client/target.h"

namespace looplab::loadtests {

// As their directories in /proc. Other users' processes are left out.
std::set<std::filesystem::path> processes_listening_on(std::uint16_t port);

// Whether there is evidence that two servers answer these: they are at different addresses, or on
// this machine and no process listens on both ports. A second port alone is often one app's own.
bool are_different_servers(const Target& one, const Target& other);

}  // namespace looplab::loadtests
