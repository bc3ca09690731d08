#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace looplab {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view without_byte_order_mark(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// Makes someone else's text safe for a terminal: each control character becomes a space.
std::string printable(std::string_view text);

// Breaks a paragraph into lines that fit 80 columns, each ending in a newline.
std::string wrapped(std::string_view paragraph);

}  // namespace looplab
