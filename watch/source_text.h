#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace looplab::watch {

// Lines and columns count from 1, and columns in UTF-16 units, as in JavaScript and source maps.
struct Position {
  auto operator<=>(const Position&) const = default;  // NOLINT(modernize-use-nullptr)

  int line = 0;
  int column = 0;
};

// A file's text, by line. What is out of range is empty.
class SourceText {
 public:
  SourceText() = default;
  explicit SourceText(std::string text);

  std::string_view all() const { return text_; }
  std::string_view line(int number) const;
  std::size_t offset_of(Position position) const;
  int line_at(std::size_t offset) const;

 private:
  std::string text_;
  std::vector<std::size_t> line_starts_{0};
};

std::size_t utf16_length(std::string_view text);

}  // namespace looplab::watch
