#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "watch/agents/node/files.h"
#include "watch/agents/node/script.h"

namespace looplab::watch::node {

// The workers of a cluster share their scripts, and a map can be large. By path and time of change.
using ScriptCache =
    std::map<std::pair<std::string, std::filesystem::file_time_type>, std::weak_ptr<LoadedScript>>;

// From a place in the code that one process runs, to the place that its author wrote.
class Sources {
 public:
  Sources(std::filesystem::path agent, ScriptCache& cache);

  void add(Script script);

  const Function& function_of(const Frame& frame);  // which lives until the next `add`
  Place locate(const std::string& url, Position position);
  // With no column. The position is 0 if the line holds code from several places.
  Place locate_line(const std::string& url, int line);

  // The package of the one native addon that has a function of this name, if there is just one.
  std::string addon_with(const std::string& function);
  bool has_addons() const { return !addon_files_.empty(); }

  const SourceText& text_of_package(const std::string& url);

 private:
  LoadedScript& script_at(const std::string& url);
  std::shared_ptr<LoadedScript> load(const std::string& url);

  const std::filesystem::path agent_;
  ScriptCache& cache_;
  std::map<std::string, Script> described_;
  std::map<std::string, std::shared_ptr<LoadedScript>> scripts_;
  std::map<std::tuple<int, int, std::string, std::string>, Function, std::less<>> functions_;
  std::map<std::string, SourceText> package_texts_;
  std::set<std::string> addon_files_;
  std::map<std::string, std::string> addons_;  // by function
};

}  // namespace looplab::watch::node
