#include "server/http/headers.h"

#include <algorithm>

namespace looplab::http {
namespace {

bool is_in_any_case(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, [](char given, char lower) {
    return given == lower || (lower >= 'a' && lower <= 'z' && given == lower - 'a' + 'A');
  });
}

}  // namespace

void Headers::end_value() {
  while (text_.ends_with(' ') || text_.ends_with('\t')) text_.pop_back();
  text_ += '\n';
}

Headers::Found Headers::find(std::string_view name) const {
  Found found;
  for (std::string_view rest = text_; rest.size() > name.size();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (rest[name.size()] == ':' && is_in_any_case(line.substr(0, name.size()), name) &&
        found.count++ == 0) {
      found.first_value = line.substr(name.size() + 1);
    }
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return found;
}

bool Headers::is(std::string_view name, std::string_view value) const {
  return is_in_any_case(get(name), value);
}

}  // namespace looplab::http
