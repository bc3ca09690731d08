#include "loadtests/report/change_words.h"

#include <algorithm>

#include "loadtests/results/wording.h"

namespace looplab::loadtests {

std::string with_unit(std::optional<double> value, Unit unit) {
  if (!value) return "-";
  if (unit == Unit::ms) return format_ms(*value);
  if (unit == Unit::percent) return format_figure(*value) + "%";
  return unit == Unit::count ? format_rate(*value) : format_figure(*value);
}

std::string describe_ratio(double before, double after) {
  const auto [low, high] = std::minmax(before, after);
  if (high <= low * 1.005) return "same";
  const char* way = after < before ? "lower" : "higher";
  if (high > low * 1e6) return way;
  const double ratio = high / low;
  return fmt::format(
      "{}x {}", ratio < 10 ? fmt::format("{:.{}f}", ratio, ratio < 2 ? 2 : 1) : format_count(ratio),
      way);
}

std::string describe_interval(std::pair<double, double> ratios) {
  const auto describe_end = [](double ratio) {
    const std::string words = describe_ratio(1, ratio);
    return words == "higher" || words == "lower" ? "far " + words : words;  // too far for a figure
  };
  const auto [low, high] = ratios;
  const std::string near = describe_end(high < 1 ? high : low);
  const std::string far = describe_end(high < 1 ? low : high);
  const bool is_one_way = (low < 1) == (high < 1);
  return near == far ? far : (is_one_way ? near.substr(0, near.find(' ')) : near) + " to " + far;
}

}  // namespace looplab::loadtests
