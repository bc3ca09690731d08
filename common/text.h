#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace looplab {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view without_byte_order_mark(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

std::string lower_case(std::string_view text);
std::string capitalised(std::string_view sentence);
bool equals_ignoring_case(std::string_view one, std::string_view other);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// For the message that refuses `bytes`: says so if they are UTF-16 or gzip rather than UTF-8 text.
std::optional<std::string_view> wrong_encoding(std::string_view bytes);

// The number, if `text` is one from `least` to `most` and nothing else.
std::optional<std::int64_t> parse_integer(std::string_view text, std::int64_t least,
                                          std::int64_t most);

std::string without_colours(std::string_view text);  // a terminal's escape sequences

// Makes someone else's text safe for a terminal: each control character, and each byte that is not
// UTF-8, becomes a space.
std::string printable(std::string_view text);

// Breaks a paragraph into lines that fit 80 columns, each ending in a newline.
std::string wrapped(std::string_view paragraph, std::string_view indent = {});

}  // namespace looplab
