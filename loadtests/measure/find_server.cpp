#include "loadtests/measure/find_server.h"

#include <algorithm>

namespace looplab::loadtests {

using threads::Pids;
using threads::processes_listening_on;

std::optional<threads::ServerLoops> find_loops(const Target& health, const Plan& plan) {
  if (plan.server_pid != 0) return threads::ServerLoops{{plan.server_pid}};
  if (!health.address.is_of_this_machine()) return std::nullopt;
  Pids processes = processes_listening_on(health.port);
  if (plan.command_pid != 0) processes.insert(plan.command_pid);
  return threads::ServerLoops{processes};
}

bool are_different_servers(const Target& one, const Target& other) {
  if (one.origin() == other.origin()) return false;
  if (!one.address.is_of_this_machine() || !other.address.is_of_this_machine())
    return one.address.host() != other.address.host();
  const Pids first = processes_listening_on(one.port);
  const Pids second = processes_listening_on(other.port);
  return !first.empty() && !second.empty() &&
         std::ranges::find_first_of(first, second) == first.end();
}

}  // namespace looplab::loadtests
