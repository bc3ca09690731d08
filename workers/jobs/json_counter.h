#pragma once

#include <boost/json/error.hpp>
#include <boost/json/string_view.hpp>

#include <algorithm>
#include <cstdint>

namespace looplab {

// The handler for boost::json::basic_parser, which fixes these names: it counts what goes by.
struct JsonCounter {
  using Error = boost::system::error_code;
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  bool on_object_begin(Error&) { return descend(objects); }
  bool on_array_begin(Error&) { return descend(arrays); }
  bool on_object_end(std::size_t, Error&) { return ascend(); }
  bool on_array_end(std::size_t, Error&) { return ascend(); }
  bool on_string(Text, std::size_t, Error&) { return count(strings); }
  bool on_int64(std::int64_t, Text, Error&) { return count(numbers); }
  bool on_uint64(std::uint64_t, Text, Error&) { return count(numbers); }
  bool on_double(double, Text, Error&) { return count(numbers); }
  bool on_bool(bool, Error&) { return count(booleans); }
  bool on_null(Error&) { return count(nulls); }

  bool on_document_begin(Error&) { return true; }
  bool on_document_end(Error&) { return true; }
  bool on_key_part(Text, std::size_t, Error&) { return true; }
  bool on_key(Text, std::size_t, Error&) { return true; }
  bool on_string_part(Text, std::size_t, Error&) { return true; }
  bool on_number_part(Text, Error&) { return true; }
  bool on_comment_part(Text, Error&) { return true; }
  bool on_comment(Text, Error&) { return true; }

  static bool count(std::size_t& counter) {
    ++counter;
    return true;
  }

  bool descend(std::size_t& counter) {
    deepest = std::max(deepest, ++depth);
    return count(counter);
  }

  bool ascend() {
    --depth;
    return true;
  }

  std::size_t objects = 0;
  std::size_t arrays = 0;
  std::size_t strings = 0;
  std::size_t numbers = 0;
  std::size_t booleans = 0;
  std::size_t nulls = 0;
  std::size_t depth = 0;
  std::size_t deepest = 0;
};

}  // namespace looplab
