#pragma once

#include <optional>
#include <span>

#include "watch/source_text.h"

namespace boost::json {
class value;
}

namespace looplab::watch {

// A source map, as ECMA-426 has it. It knows nothing of files.
class SourceMap {
 public:
  struct Source {
    std::string root;
    std::string name;
    std::optional<std::string> content;
    bool is_ignored = false;  // the map says that it is not the author's own
  };

  struct Segment {
    Position generated;
    int source = -1;  // none, for code that a tool added
    Position original;
    int name = -1;
  };

  explicit SourceMap(std::string_view json);  // throws if it is not one

  // The last segment that starts at or before `generated`, on the same line.
  const Segment* find(Position generated) const;
  std::span<const Segment> on_line(int line) const;

  std::vector<Source> sources;
  std::vector<std::string> names;

 private:
  void add(const boost::json::value& map, Position offset);
  void decode(std::string_view mappings, Position offset, int first_source, int first_name);

  std::vector<Segment> segments_;
};

}  // namespace looplab::watch
