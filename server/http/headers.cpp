#include "server/http/headers.h"

#include <algorithm>

namespace looplab::http {
namespace {

char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

void Headers::add_to_name(std::string_view fragment) {
  for (const char letter : fragment) text_ += to_lower(letter);
}

void Headers::end_value() {
  while (text_.ends_with(' ') || text_.ends_with('\t')) text_.pop_back();
  text_ += '\n';
}

std::string_view Headers::get(std::string_view name) const {
  const std::size_t start = find_value(name, 0);
  if (start == std::string::npos) return {};
  return std::string_view{text_}.substr(start, text_.find('\n', start) - start);
}

std::size_t Headers::count(std::string_view name) const {
  std::size_t found = 0;
  for (auto at = find_value(name, 0); at != std::string::npos; at = find_value(name, at)) ++found;
  return found;
}

bool Headers::is(std::string_view name, std::string_view value_in_any_case) const {
  return std::ranges::equal(get(name), value_in_any_case, {}, to_lower, to_lower);
}

std::size_t Headers::find_value(std::string_view name, std::size_t from) const {
  for (auto at = text_.find(name, from); at != std::string::npos; at = text_.find(name, at + 1)) {
    const bool starts_line = at == 0 || text_[at - 1] == '\n';
    if (starts_line && text_[at + name.size()] == ':') return at + name.size() + 1;
  }
  return std::string::npos;
}

}  // namespace looplab::http
