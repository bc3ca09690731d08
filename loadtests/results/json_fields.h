#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/json/value.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <span>

#include "common/json.h"

// A type names its fields once, in a function `fields(io, value)`, for reading and writing alike:
//
//   io.required   is always written, and must be there
//   io.optional   is always written, and may be missing
//   io.sparse     is written unless it `is_blank`, and may be missing
//   io.derived    is always written, and never read
//
// An enum is saved as its entry in `names_of(value)`.

namespace looplab::loadtests {

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

template <class T>
concept Optional = requires(T value) {
  value.has_value();
};

// Saved as [first, second], for what comes in thousands.
template <class T>
concept Pair = std::same_as<T, std::pair<double, double>> || requires(T value) {
  saved_as_pair(value);
};

template <class T>
bool is_blank(const T& value) {
  if constexpr (Optional<T>) {
    return !value;
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else {
    return value == T{};
  }
}

// Keeps small objects on one line, so that the file can be read and diffed.
class JsonWriter {
 public:
  static constexpr int kOneLine = 100;  // as a depth, from which nothing is broken

  template <class T>
  static std::string write(const T& value, int depth) {
    JsonWriter writer{depth};
    if constexpr (std::is_floating_point_v<T>) {
      return fmt::format("{}", std::round(value * 1000) / 1000);
    } else if constexpr (std::is_integral_v<T>) {
      return fmt::format("{}", value);
    } else if constexpr (std::is_enum_v<T>) {
      return json_string(names_of(value)[static_cast<std::size_t>(value)]);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return json_string(value);
    } else if constexpr (Optional<T>) {
      return value ? write(*value, depth) : "null";
    } else if constexpr (Pair<T>) {
      const auto& [first, second] = value;
      return fmt::format("[{},{}]", write(first, depth), write(second, depth));
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (const auto& [key, item] : value) writer.required(key, item);
      return writer.enclose('{', '}');
    } else if constexpr (requires { typename T::value_type; }) {
      for (const auto& item : value) writer.items_.push_back(write(item, depth + 1));
      return writer.enclose('[', ']');
    } else {
      fields(writer, value);
      return writer.enclose('{', '}');
    }
  }

  void required(std::string_view key, const auto& value) {
    items_.push_back(json_string(key) + ": " + write(value, depth_ + 1));
  }
  void derived(std::string_view key, const auto& value) { required(key, value); }
  void optional(std::string_view key, const auto& value) { required(key, value); }
  void sparse(std::string_view key, const auto& value) {
    if (!is_blank(value)) required(key, value);
  }

 private:
  explicit JsonWriter(int depth) : depth_{depth} {}

  std::string enclose(char open, char close) const {
    const std::string one_line = fmt::format("{}", fmt::join(items_, ", "));
    if (one_line.size() <= 110 || depth_ >= kOneLine) return open + one_line + close;
    const std::string indent = '\n' + std::string(depth_ + 1, ' ');
    return fmt::format("{}{}{}{}", open, indent, fmt::join(items_, ',' + indent), close);
  }

  int depth_;
  std::vector<std::string> items_;
};

// Throws with the path of whatever is not as it must be.
class JsonReader {
 public:
  template <class T>
  static void read(const boost::json::value& from, const std::string& path, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      expect(from.is_bool(), path, "true or false");
      value = from.get_bool();
    } else if constexpr (std::is_arithmetic_v<T>) {
      boost::system::error_code error;
      value = from.to_number<T>(error);
      expect(!error && static_cast<double>(value) < 1e15 && !std::signbit(value), path,
             "a number, 0 or more");
    } else if constexpr (std::is_enum_v<T>) {
      const std::span<const std::string_view> names = names_of(value);
      const auto name =
          std::ranges::find(names, from.is_string() ? std::string_view{from.get_string()} : "?");
      expect(name != names.end(), path, "a known word");
      value = static_cast<T>(name - names.begin());
    } else if constexpr (std::is_same_v<T, std::string>) {
      expect(from.is_string(), path, "a string");
      value = std::string{from.get_string()};
    } else if constexpr (Optional<T>) {
      if (!from.is_null()) read(from, path, value.emplace());
    } else if constexpr (Pair<T>) {
      expect(from.is_array() && from.get_array().size() == 2, path, "two numbers");
      auto& [first, second] = value;
      read(from.at(0), path, first);
      read(from.at(1), path, second);
    } else if constexpr (requires { typename T::mapped_type; }) {
      expect(from.is_object(), path, "an object");
      for (const auto& [key, item] : from.get_object()) read(item, path + ".*", value[key]);
    } else if constexpr (requires { typename T::value_type; }) {
      expect(from.is_array(), path, "an array");
      for (const boost::json::value& item : from.get_array()) {
        const std::string item_path = fmt::format("{}[{}]", path, value.size());
        read(item, item_path, value.emplace_back());
      }
    } else {
      expect(from.is_object(), path, "an object");
      JsonReader reader{from.get_object(), path};
      fields(reader, value);
    }
  }

  void required(std::string_view key, auto& value) {
    expect(object_.contains(key), fmt::format("{}.{}", path_, key), "present");
    optional(key, value);
  }
  void derived(std::string_view /*key*/, const auto& /*value*/) {}
  void optional(std::string_view key, auto& value) {
    const boost::json::value* found = object_.if_contains(key);
    if (found) read(*found, fmt::format("{}.{}", path_, key), value);
  }
  void sparse(std::string_view key, auto& value) { optional(key, value); }

 private:
  JsonReader(const boost::json::object& object, const std::string& path)
      : object_{object}, path_{path} {}

  static void expect(bool holds, std::string_view path, std::string_view what) {
    if (holds) return;
    throw std::runtime_error{fmt::format("the result file is damaged: {} must be {}", path, what)};
  }

  const boost::json::object& object_;
  const std::string& path_;
};

}  // namespace looplab::loadtests
