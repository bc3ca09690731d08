#pragma once

#include <filesystem>
#include <map>

#include "watch/code.h"
#include "watch/source_map.h"

namespace looplab::watch::node {

// One script that runs, and the way back from it to its sources.
class LoadedScript {
 public:
  // From disk, unless the agent's description says otherwise.
  LoadedScript(const std::string& url, const Script* description);
  explicit LoadedScript(std::shared_ptr<const SourceFile> file) : file_{std::move(file)} {}

  Place locate(Position position);
  Place locate_line(int line);

  // A loader may have rewritten the script, or a build the file. If a sampled function is not where
  // the text has it, no line of the script is trusted from then on.
  void check(const Frame& frame);

  std::string original_name_of(const Frame& frame) const;

 private:
  void find_map(const std::filesystem::path& path, const std::string& given);
  std::shared_ptr<const SourceFile> file_of_source(int index);
  Position align(Position position) const;
  const SourceText& running_text() const { return running_ ? *running_ : file_->text; }

  std::shared_ptr<const SourceFile> file_;
  std::optional<SourceText> running_;  // if that is not the file's own text
  bool is_trusted_ = true;
  std::optional<SourceMap> map_;
  std::filesystem::path map_directory_;
  std::map<int, std::shared_ptr<const SourceFile>> sources_;  // by their index in the map
};

}  // namespace looplab::watch::node
