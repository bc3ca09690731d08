#include "watch/agents/node/sources.h"

#include "watch/agents/node/javascript.h"

namespace looplab::watch::node {

namespace fs = std::filesystem;

constexpr std::string_view kSqlite = "node:sqlite";

Sources::Sources(fs::path agent, ScriptCache& cache) : agent_{std::move(agent)}, cache_{cache} {}

void Sources::add(Script script) {
  const std::string path = path_of(script.url);
  if (!path.ends_with(".node") && path != kSqlite) {
    described_[path] = std::move(script);
    if (scripts_.erase(path) > 0) functions_.clear();  // its map may come later than its text
  } else if (addon_files_.insert(path).second) {
    addons_.clear();
  }
}

// Node names one script by its path in a capture, and by its URL in a sample.
LoadedScript& Sources::script_at(const std::string& url) {
  const std::string path = path_of(url);
  std::shared_ptr<LoadedScript>& script = scripts_[path];
  if (!script) script = load(path);
  return *script;
}

std::shared_ptr<LoadedScript> Sources::load(const std::string& url) {
  if (fs::path{url}.parent_path() == agent_)
    return std::make_shared<LoadedScript>(
        std::make_shared<SourceFile>(SourceFile{"", Origin::agent}));
  if (const auto described = described_.extract(url))
    return std::make_shared<LoadedScript>(url, &described.mapped());
  std::error_code not_a_file;
  std::weak_ptr<LoadedScript>& shared = cache_[{url, fs::last_write_time(url, not_a_file)}];
  std::shared_ptr<LoadedScript> script = shared.lock();
  if (!script) shared = script = std::make_shared<LoadedScript>(url, nullptr);
  return script;
}

const Function& Sources::function_of(const Frame& frame) {
  const auto key = std::tie(frame.start_line, frame.start_column, frame.name, frame.url);
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;
  Function& function = functions_[key];
  LoadedScript& script = script_at(frame.url);
  const Position start{frame.start_line, frame.start_column};
  const bool is_top_level = frame.name.empty() && start == Position{1, 1};
  script.check(frame);
  function = {script.locate(start), script.original_name_of(frame), frame};
  if (function.name.empty()) function.name = is_top_level ? "(top level)" : "(anonymous)";
  if (function.name.starts_with("RegExp: ")) function.name = "RegExp";  // the rest is source text
  if (function.origin() == Origin::user && function.position.line > 0) {
    const SourceText& text = function.file->text;
    function.body_offset = is_top_level ? 0 : text.offset_of(function.position);
    function.body = own_code_of(text.all().substr(function.body_offset), is_top_level);
  }
  return function;
}

Place Sources::locate(const std::string& url, Position position) {
  return script_at(url).locate(position);
}

Place Sources::locate_line(const std::string& url, int line) {
  return script_at(url).locate_line(line);
}

const SourceText& Sources::text_of_package(const std::string& url) {
  if (!package_texts_.contains(url)) package_texts_.emplace(url, text_in(path_of(url)));
  return package_texts_.at(url);
}

std::string Sources::addon_with(const std::string& function) {
  const auto [known, is_new] = addons_.try_emplace(function);
  if (!is_new) return known->second;
  std::set<std::string> packages;
  for (const std::string& file : addon_files_) {
    const bool has_it = file == kSqlite ? function == "all" || function == "get" ||
                                              function == "run" || function == "exec"
                                        : text_in(file).find(function + '\0') != std::string::npos;
    if (has_it) packages.insert(source_file(file)->library);
  }
  return known->second = packages.size() == 1 ? *packages.begin() : "";
}

}  // namespace looplab::watch::node
