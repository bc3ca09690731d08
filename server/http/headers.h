#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace looplab::http {

// Header fields, built from the fragments that the parser delivers. They share one string, so a
// head of ten thousand tiny fields takes no more memory than it took to send.
class Headers {
 public:
  void add_to_name(std::string_view fragment) { text_ += fragment; }
  void end_name() { text_ += ':'; }
  void add_to_value(std::string_view fragment) { text_ += fragment; }
  void end_value();

  struct Found {
    std::string_view first_value;
    std::size_t count = 0;
  };

  // Look-ups take a name, and `is` a value, in lower case.
  Found find(std::string_view name) const;
  std::string_view get(std::string_view name) const { return find(name).first_value; }
  std::size_t count(std::string_view name) const { return find(name).count; }
  bool is(std::string_view name, std::string_view value) const;

  void clear() { text_.clear(); }
  std::size_t capacity() const { return text_.capacity(); }

 private:
  std::string text_;  // "name:value\n" for each field
};

}  // namespace looplab::http
