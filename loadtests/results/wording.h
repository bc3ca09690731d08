#pragma once

#include <fmt/format.h>

#include <string>

namespace looplab::loadtests {

// "0.21", "14.8", "2,503": about three digits, without rounding whole numbers.
inline std::string format_figure(double value) {
  if (value < 99.95) return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : 1);
  std::string digits = fmt::format("{:.0f}", value);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

inline std::string format_ms(double ms) { return format_figure(ms) + " ms"; }

inline std::string format_rate(double rate) {
  return rate < 100 ? fmt::format("{:.3g}", rate) : format_figure(rate);
}

inline std::string describe_pace(double rate, std::size_t connections) {
  if (rate == 0) return fmt::format("{} in flight", connections);
  return fmt::format("{} a second, at most {} in flight", format_rate(rate), connections);
}

}  // namespace looplab::loadtests
