#include "watch/agents/node/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/json/value.hpp>

#include <sstream>

#include "common/json.h"
#include "common/text.h"
#include "watch/code.h"

namespace looplab::watch::node {
namespace {

namespace fs = std::filesystem;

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

std::optional<Options> options_for(const fs::path& agent, const std::vector<std::string>& command) {
  const char* own = std::getenv("NODE_OPTIONS");
  const std::string command_line = fmt::to_string(fmt::join(command, " "));
  const std::string script = scripts_named_by(command);
  // Node 20 would refuse to read the preload.
  if ((command_line + script + (own ? own : "")).find("--experimental-permission") !=
      std::string::npos)
    return std::nullopt;
  const std::string options = own ? own : options_from_env_files(command_line);
  const std::string script_options = own ? "" : options_from_env_files(script);
  const std::string quoted = replace_all(replace_all(agent.string(), "\\", "\\\\"), "\"", "\\\"");
  return Options{fmt::format("--require \"{}\" {}", quoted, options),
                 script_options.empty() ? "" : ' ' + script_options};
}

}  // namespace looplab::watch::node
