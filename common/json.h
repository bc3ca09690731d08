#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace boost::json {
class value;
}

namespace looplab {

// `offset` is the byte at which the text stopped being JSON.
struct JsonError : std::runtime_error {
  JsonError(const std::string& message, std::size_t at) : std::runtime_error{message}, offset{at} {}

  std::size_t offset;
};

// Parses a small document into a tree. The error's message quotes nothing from `text`.
boost::json::value parse_json(std::string_view text);

std::string json_string(std::string_view text);

// The same JSON, safe inside a script element, where only "<" can end the data early.
std::string json_for_script(std::string_view json);

// Only such text makes a valid JSON string.
bool is_utf8(std::string_view text);

}  // namespace looplab
