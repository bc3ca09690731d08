#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace looplab::watch::node {

struct Options {
  std::string node_options;    // the command's own, after the agent's preload
  std::string script_options;  // the agent hands these to a package manager's script
};

// Nothing if Node would not start with the agent.
std::optional<Options> options_for(const std::filesystem::path& agent,
                                   const std::vector<std::string>& command);

}  // namespace looplab::watch::node
