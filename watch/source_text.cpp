#include "watch/source_text.h"

#include <algorithm>

#include "common/text.h"

namespace looplab::watch {
namespace {

// That this byte of UTF-8 begins.
int utf16_units(unsigned char byte) { return (byte & 0xC0) == 0x80 ? 0 : byte >= 0xF0 ? 2 : 1; }

}  // namespace

SourceText::SourceText(std::string text) : text_{std::move(text)} {
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  for (std::size_t i = 0; i < text_.size(); ++i) {
    const std::string_view so_far = all().substr(0, i + 1);
    const bool ends_line =
        text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n') ||
        (utf16_units(text_[i]) == 0 && (so_far.ends_with("\u2028") || so_far.ends_with("\u2029")));
    if (ends_line) line_starts_.push_back(i + 1);
  }
}

std::string_view SourceText::line(int number) const {
  if (number < 1 || number > std::ssize(line_starts_)) return {};
  const std::size_t end = number < std::ssize(line_starts_) ? line_starts_[number] : text_.size();
  return all().substr(line_starts_[number - 1], end - line_starts_[number - 1]);
}

std::size_t SourceText::offset_of(Position position) const {
  const std::string_view text = line(position.line);
  if (text.empty()) return text_.size();
  std::size_t i = 0;
  for (int units = 1; i < text.size() && (units < position.column || utf16_units(text[i]) == 0);
       ++i)
    units += utf16_units(text[i]);
  return line_starts_[position.line - 1] + i;
}

int SourceText::line_at(std::size_t offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

std::size_t utf16_length(std::string_view text) {
  std::size_t length = 0;
  for (const char byte : text) length += utf16_units(byte);
  return length;
}

}  // namespace looplab::watch
