#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// How the files of agent/ get into Node.

namespace looplab::watch::node {

struct AgentSettings {
  std::filesystem::path socket;
  std::string key;
  double threshold_ms = 0;
  bool names_requests = false;
};

// Node does not start if a preload is missing or unreadable, and the program's children may start
// long after looplab has gone. So the agent goes where any user can read it and no build cleans up,
// in a directory that later runs share, and is never removed. Throws if there is nowhere to write.
std::filesystem::path install_agent();

std::map<std::string, std::string> environment_for(const std::filesystem::path& agent,
                                                   const AgentSettings& settings,
                                                   const std::vector<std::string>& command);

// Whether a process was started without that environment.
bool lacks_agent(pid_t process);

}  // namespace looplab::watch::node
