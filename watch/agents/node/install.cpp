#include "watch/agents/node/install.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>
#include <boost/json/value.hpp>

#include <sstream>

#include "common/files.h"
#include "common/json.h"
#include "common/text.h"
#include "embedded/node_agent.h"
#include "watch/agents/node/files.h"
#include "watch/threads/processes.h"

namespace looplab::watch::node {
namespace {

namespace fs = std::filesystem;

constexpr char kSettingsVariable[] = "LOOPLAB_WATCH";
constexpr char kAgentPrefix[] = "looplab-agent-";

fs::path install_in(const fs::path& parent) {
  std::string code;
  for (const auto& [name, content] : embedded::node_agent()) code += content;
  const fs::path directory =
      parent / fmt::format("{}{}-{:016x}", kAgentPrefix, geteuid(), std::hash<std::string>{}(code));
  if (mkdir(directory.c_str(), 0755) != 0 && errno != EEXIST)
    throw std::system_error{errno, std::generic_category(), "cannot write in " + parent.string()};
  // Anyone may write to such a parent, and so have taken the name.
  struct stat found {};
  if (lstat(directory.c_str(), &found) != 0 || !S_ISDIR(found.st_mode) || found.st_uid != geteuid())
    throw std::runtime_error{directory.string() + " is someone else's"};
  chmod(directory.c_str(), 0755);  // whatever the umask
  for (const auto& [name, content] : embedded::node_agent()) {
    if (text_in(directory / name) != content) write_file_atomically(directory / name, content);
    chmod((directory / name).c_str(), 0644);
  }
  return fs::canonical(directory);
}

std::string node_options_in(const fs::path& env_file) {
  std::string options;
  const std::string text = text_in(env_file);
  for (std::string_view line : split(without_byte_order_mark(text), '\n')) {
    line = trimmed(line);
    if (line.starts_with("export ")) line = trimmed(line.substr(sizeof "export"));
    if (trimmed(line.substr(0, line.find('='))) != "NODE_OPTIONS") continue;
    const std::string_view value = trimmed(line.substr(line.find('=') + 1));
    const bool is_quoted = value.find_first_of("\"'`") == 0;
    options =
        is_quoted ? value.substr(1, value.find(value[0], 1) - 1) : value.substr(0, value.find('#'));
  }
  return options;
}

// Node ignores the NODE_OPTIONS of an --env-file once the environment has any, as it now will.
std::string options_from_env_files(const std::string& command_line) {
  std::string options;
  std::istringstream words{replace_all(replace_all(command_line, "\"", ""), "'", "")};
  for (std::string word; words >> word;) {
    const std::string flag = word.substr(0, word.find('='));
    if (flag != "--env-file" && flag != "--env-file-if-exists") continue;
    std::string file = word.substr(std::min(flag.size() + 1, word.size()));
    if (file.empty()) words >> file;
    if (const std::string found = node_options_in(file); !found.empty()) options = found;
  }
  return options;
}

// Those of package.json that the command names, as `npm start` does.
std::string scripts_named_by(const std::vector<std::string>& command) {
  std::string named;
  try {
    const boost::json::value package = parse_json(text_in("package.json"));
    for (const auto& [name, script] : package.at("scripts").as_object()) {
      if (std::ranges::count(command, std::string_view{name}) > 0)
        named += ' ' + std::string{script.as_string()};
    }
  } catch (const std::exception&) {  // there are none
  }
  return named;
}

}  // namespace

fs::path install_agent() {
  try {
    return install_in("/dev/shm");
  } catch (const std::runtime_error&) {
    return install_in(temporary_files());
  }
}

std::map<std::string, std::string> environment_for(const fs::path& agent,
                                                   const AgentSettings& settings,
                                                   const std::vector<std::string>& command) {
  const char* own = std::getenv("NODE_OPTIONS");
  const std::string command_line = fmt::to_string(fmt::join(command, " "));
  const std::string script = scripts_named_by(command);
  // Node 20 would refuse to read the preload, and so not start.
  if ((command_line + script + (own ? own : "")).find("--experimental-permission") !=
      std::string::npos)
    return {};
  const std::string options = own ? own : options_from_env_files(command_line);
  // The agent hands these to a package manager's script, since they are not for the manager itself.
  const std::string script_options = own ? "" : options_from_env_files(script);
  const std::string quoted =
      replace_all(replace_all((agent / "main.cjs").string(), "\\", "\\\\"), "\"", "\\\"");
  return {{"NODE_OPTIONS", fmt::format("--require \"{}\" {}", quoted, options)},
          {kSettingsVariable,
           fmt::format(R"({{"socket":{},"key":"{}","thresholdMs":{},"namesRequests":{},)"
                       R"("scriptOptions":{}}})",
                       json_string(settings.socket.string()), settings.key, settings.threshold_ms,
                       settings.names_requests,
                       json_string(script_options.empty() ? "" : ' ' + script_options))}};
}

bool lacks_agent(pid_t process) {
  const std::string variables = threads::read_proc_file(threads::directory_of(process) / "environ");
  return !variables.empty() && (variables.find(kSettingsVariable) == std::string::npos ||
                                variables.find(kAgentPrefix) == std::string::npos);
}

}  // namespace looplab::watch::node
