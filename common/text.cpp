#include "common/text.h"

#include <strings.h>
#include <boost/locale/utf.hpp>

#include <algorithm>
#include <charconv>

namespace looplab {

std::string_view without_byte_order_mark(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) letter = static_cast<char>(std::tolower(letter));
  return lower;
}

std::string capitalised(std::string_view sentence) {
  std::string text{sentence};
  if (!text.empty()) text.front() = static_cast<char>(std::toupper(text.front()));
  return text;
}

bool equals_ignoring_case(std::string_view one, std::string_view other) {
  return one.size() == other.size() && strncasecmp(one.data(), other.data(), one.size()) == 0;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::optional<std::string_view> wrong_encoding(std::string_view bytes) {
  if (bytes.starts_with("\x1F\x8B")) return "it is compressed with gzip; decompress it first";
  const bool starts_with_wide_letter = bytes.size() > 1 && (bytes[0] == 0) != (bytes[1] == 0);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || starts_with_wide_letter) {
    return "it is in UTF-16 or UTF-32; save it as UTF-8";
  }
  return std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text, std::int64_t least,
                                          std::int64_t most) {
  std::int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || stop != text.end() || number < least || number > most) return {};
  return number;
}

std::string without_colours(std::string_view text) {
  std::string plain;
  for (auto at = text.find("\x1b["); at != std::string_view::npos; at = text.find("\x1b[")) {
    plain += text.substr(0, at);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", at + 2), text.size() - 1) +
                       1);
  }
  return plain.append(text);
}

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string safe;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const start = next;
    const utf::code_point letter = utf::utf_traits<char>::decode(next, text.end());
    const bool is_valid = utf::is_valid_codepoint(letter);
    if (!is_valid) next = start + 1;
    const bool is_control = letter < ' ' || (letter >= 0x7F && letter <= 0x9F);
    safe += is_valid && !is_control ? std::string_view{start, next} : " ";
  }
  return safe;
}

std::string wrapped(std::string_view paragraph, std::string_view indent) {
  constexpr std::size_t kColumns = 80;
  std::string lines;
  std::size_t column = 0;
  for (const std::string_view word : split(paragraph, ' ')) {
    if (column > 0) {
      const bool fits = indent.size() + column + 1 + word.size() <= kColumns;
      lines += fits ? ' ' : '\n';
      column = fits ? column + 1 : 0;
    }
    if (column == 0) lines += indent;
    lines += word;
    column += word.size();
  }
  return lines + '\n';
}

}  // namespace looplab
