#pragma once

#include <fmt/format.h>

#include <string>

namespace looplab::loadtests {

// "15,600"
inline std::string format_count(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

inline std::string format_count(std::uint64_t count) {
  return format_count(static_cast<double>(count));
}

// "0.21", "14.8", "2,503": about three digits, without rounding whole numbers.
inline std::string format_figure(double value) {
  return value < 99.95 ? fmt::format("{:.{}f}", value, value < 9.995 ? 2 : 1) : format_count(value);
}

inline std::string format_ms(double ms) { return format_figure(ms) + " ms"; }

inline std::string format_mb(double megabytes) { return format_figure(megabytes) + " MB"; }

inline std::string format_rate(double rate) {
  return rate < 100 ? fmt::format("{:.3g}", rate) : format_count(rate);
}

// "1 stall", "8 stalls"
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

inline std::string describe_pace(double rate, std::size_t connections) {
  if (rate == 0) return fmt::format("{} in flight", connections);
  return fmt::format("{} a second, at most {} in flight", format_rate(rate), connections);
}

}  // namespace looplab::loadtests
