#include "watch/agents/install.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/json.h"
#include "embedded/agents.h"
#include "embedded/python_package.h"
#include "watch/agents/node/options.h"
#include "watch/code.h"
#include "watch/threads/processes.h"

namespace looplab::watch {
namespace {

namespace fs = std::filesystem;

constexpr char kSettingsVariable[] = "LOOPLAB_WATCH";

void install_files(std::span<const embedded::File> files, const fs::path& directory) {
  if (mkdir(directory.c_str(), 0755) != 0 && errno != EEXIST) {
    throw std::system_error{errno, std::generic_category(),
                            "cannot write in " + directory.parent_path().string()};
  }
  // Anyone may write to a temporary directory, and so have taken the name.
  struct stat found {};
  if (lstat(directory.c_str(), &found) != 0 || !S_ISDIR(found.st_mode) || found.st_uid != geteuid())
    throw std::runtime_error{directory.string() + " is someone else's"};
  chmod(directory.c_str(), 0755);  // whatever the umask
  for (const auto& [name, content] : files) {
    if (text_in(directory / name) != content) write_file_atomically(directory / name, content);
    chmod((directory / name).c_str(), 0644);
  }
}

fs::path install_in(const fs::path& parent) {
  std::string code;
  for (const auto files : {embedded::agents(), embedded::python_package()}) {
    for (const auto& [name, content] : files) code += content;
  }
  const fs::path directory =
      parent / fmt::format("looplab-agent-{}-{:016x}", geteuid(), std::hash<std::string>{}(code));
  install_files(embedded::agents(), directory);
  install_files(embedded::python_package(), directory / "_looplab");
  return fs::canonical(directory);
}

}  // namespace

fs::path install_agents() {
  try {
    return install_in("/dev/shm");
  } catch (const std::runtime_error&) {
    return install_in(temporary_files());
  }
}

std::map<std::string, std::string> environment_for(const fs::path& agents,
                                                   const AgentSettings& settings,
                                                   const std::vector<std::string>& command) {
  const std::optional<node::Options> node = node::options_for(agents / "main.cjs", command);
  if (!node) return {};
  const char* python_path = std::getenv("PYTHONPATH");
  return {{"NODE_OPTIONS", node->node_options},
          {"PYTHONPATH",
           agents.string() + (python_path && *python_path ? ':' + std::string{python_path} : "")},
          {kSettingsVariable,
           fmt::format(R"({{"socket":{},"key":"{}","thresholdMs":{},"namesRequests":{},)"
                       R"("scriptOptions":{}}})",
                       json_string(settings.socket.string()), settings.key, settings.threshold_ms,
                       settings.names_requests, json_string(node->script_options))}};
}

bool lacks_node_agent(pid_t process) {
  const std::string variables = threads::read_proc_file(threads::directory_of(process) / "environ");
  return !variables.empty() && (variables.find(kSettingsVariable) == std::string::npos ||
                                variables.find("/main.cjs") == std::string::npos);
}

}  // namespace looplab::watch
