#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// How the agents get into a command's processes.

namespace looplab::watch {

// Node does not start if a preload is missing or unreadable, and the program's children may start
// long after looplab has gone. So the agents go where any user can read them and no build cleans
// up, in a directory that later runs share, and are never removed. Throws if there is nowhere to
// write.
std::filesystem::path install_agents();

struct AgentSettings {
  std::filesystem::path socket;
  std::string key;
  double threshold_ms = 0;
  bool names_requests = false;
};

std::map<std::string, std::string> environment_for(const std::filesystem::path& agents,
                                                   const AgentSettings& settings,
                                                   const std::vector<std::string>& command);

// Whether a Node process was started without that environment.
bool lacks_node_agent(pid_t process);

}  // namespace looplab::watch
