#pragma once

#include <fmt/format.h>

#include <string>

#include "common/text.h"
#include "server/monitor/histogram.h"

namespace looplab::monitor {

inline constexpr std::string_view kPrometheusType = "text/plain; version=0.0.4; charset=utf-8";

inline std::string label(std::string_view name, std::string_view value) {
  const std::string escaped =
      replace_all(replace_all(printable(value), "\\", "\\\\"), "\"", "\\\"");
  return fmt::format("{}=\"{}\"", name, escaped);
}

// Prometheus's text format.
class PrometheusText {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    fmt::format_to(std::back_inserter(text), "# HELP looplab_{0} {1}\n# TYPE looplab_{0} {2}\n",
                   name, help, type);
  }

  void sample(auto value, std::string_view labels = "", std::string_view suffix = "") {
    fmt::format_to(std::back_inserter(text), "looplab_{}{}", name_, suffix);
    if (!labels.empty()) fmt::format_to(std::back_inserter(text), "{{{}}}", labels);
    fmt::format_to(std::back_inserter(text), " {}\n", value);
  }

  void histogram(const Distribution& distribution, const std::string& labels = "") {
    const std::string prefix = labels.empty() ? "" : labels + ",";
    for (std::size_t i = 0; i < kBucketBounds.size(); ++i) {
      const std::string bound = fmt::format("{}le=\"{}\"", prefix, to_seconds(kBucketBounds[i]));
      sample(distribution.at_most[i], bound, "_bucket");
    }
    sample(distribution.count, prefix + "le=\"+Inf\"", "_bucket");
    sample(distribution.sum_seconds, labels, "_sum");
    sample(distribution.count, labels, "_count");
  }

  std::string text;

 private:
  std::string_view name_;
};

}  // namespace looplab::monitor
