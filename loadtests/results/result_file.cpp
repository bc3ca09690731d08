#include "loadtests/results/result_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/json/value.hpp>

#include <cmath>
#include <concepts>

#include "common/json.h"

namespace looplab::loadtests {
namespace {

namespace json = boost::json;

// Files of every released format must open for ever: see docs/measuring.md before raising it.
constexpr int kFormat = 1;

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

// Each type names its fields once, for reading and writing alike.

void fields(auto& io, Is<ProbeFigures> auto& probe) {
  io.required("sent", probe.sent);
  io.required("failed", probe.failed);
  io.required("p50_ms", probe.p50_ms);
  io.required("p99_ms", probe.p99_ms);
  io.required("max_ms", probe.max_ms);
  io.derived("p99_has_enough_samples", has_enough_samples(probe, 99));
  io.optional("slower_than_1s", probe.slower_than_1s);
  io.optional("on_new_connections", probe.on_new_connections);
  io.optional("samples", probe.samples);
}

void fields(auto& io, Is<Sample> auto& sample) {
  io.required("at_ms", sample.at_ms);
  io.required("latency_ms", sample.latency_ms);
  io.required("late_ms", sample.late_ms);
  io.required("status", sample.status);
}

void fields(auto& io, Is<WrkLatency> auto& wrk) {
  io.required("p50_ms", wrk.p50_ms);
  io.required("p99_ms", wrk.p99_ms);
  io.required("max_ms", wrk.max_ms);
  io.required("left_out", wrk.left_out);
}

void fields(auto& io, Is<LoadFigures> auto& load) {
  io.required("ok_per_s", load.ok_per_s);
  io.required("failed", load.failed);
  io.optional("ok", load.ok);
  io.optional("in_flight_at_end", load.in_flight_at_end);
  io.optional("seconds", load.seconds);
  io.optional("silent_seconds", load.silent_seconds);
  io.optional("statuses", load.statuses);
  io.optional("wrk", load.wrk);
}

void figure_fields(auto& io, auto& figures) {
  io.optional("load", figures.load);
  io.required("health", figures.health);
  io.optional("fresh", figures.fresh);
  io.optional("ready", figures.ready);
}

void fields(auto& io, Is<Figures> auto& figures) { figure_fields(io, figures); }

void fields(auto& io, Is<Run> auto& run) {
  io.required("name", run.name);
  io.optional("url", run.url);
  figure_fields(io, run);
  io.optional("rounds", run.rounds);
}

void fields(auto& io, Is<Result> auto& result) {
  io.derived("format", kFormat);
  io.optional("measured_at", result.measured_at);
  io.optional("stopped_early", result.stopped_early);
  io.optional("settings", result.settings);
  io.optional("machine", result.machine);
  io.required("runs", result.runs);
}

// Keeps small objects on one line, so that the file can be read and diffed.
class Writer {
 public:
  template <class T>
  static std::string write(const T& value, int depth) {
    Writer writer{depth};
    if constexpr (std::is_floating_point_v<T>) {
      return fmt::format("{}", std::round(value * 1000) / 1000);
    } else if constexpr (std::is_integral_v<T>) {
      return fmt::format("{}", value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return json_string(value);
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
  void optional(std::string_view key, const ProbeFigures& probe) {
    if (probe.sent > 0) required(key, probe);
  }
  void optional(std::string_view key, const std::vector<Sample>& samples) {
    if (!samples.empty()) required(key, samples);
  }

 private:
  explicit Writer(int depth) : depth_{depth} {}

  std::string enclose(char open, char close) const {
    const std::string one_line = fmt::format("{}", fmt::join(items_, ", "));
    if (one_line.size() <= 90) return open + one_line + close;
    const std::string indent = '\n' + std::string(depth_ + 1, ' ');
    return fmt::format("{}{}{}{}", open, indent, fmt::join(items_, ',' + indent), close);
  }

  int depth_;
  std::vector<std::string> items_;
};

class Reader {
 public:
  template <class T>
  static void read(const json::value& from, const std::string& path, T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      boost::system::error_code error;
      value = from.to_number<T>(error);
      expect(!error && std::isfinite(value) && !std::signbit(value), path, "a number, 0 or more");
    } else if constexpr (std::is_same_v<T, std::string>) {
      expect(from.is_string(), path, "a string");
      value = std::string{from.get_string()};
    } else if constexpr (requires { typename T::mapped_type; }) {
      expect(from.is_object(), path, "an object");
      for (const auto& [key, item] : from.get_object()) read(item, path + ".*", value[key]);
    } else if constexpr (requires { typename T::value_type; }) {
      expect(from.is_array(), path, "an array");
      for (const json::value& item : from.get_array()) {
        const std::string item_path = fmt::format("{}[{}]", path, value.size());
        read(item, item_path, value.emplace_back());
      }
    } else {
      expect(from.is_object(), path, "an object");
      Reader reader{from.get_object(), path};
      fields(reader, value);
    }
  }

  void required(std::string_view key, auto& value) {
    expect(object_.contains(key), fmt::format("{}.{}", path_, key), "present");
    optional(key, value);
  }
  void derived(std::string_view /*key*/, const auto& /*value*/) {}
  void optional(std::string_view key, auto& value) {
    const json::value* found = object_.if_contains(key);
    if (found) read(*found, fmt::format("{}.{}", path_, key), value);
  }

 private:
  Reader(const json::object& object, const std::string& path) : object_{object}, path_{path} {}

  static void expect(bool holds, std::string_view path, std::string_view what) {
    if (holds) return;
    throw std::runtime_error{fmt::format("the result file is damaged: {} must be {}", path, what)};
  }

  const json::object& object_;
  const std::string& path_;
};

void check_format(const json::value& document) {
  const json::value* format =
      document.is_object() ? document.get_object().if_contains("format") : nullptr;
  if (!format || !format->is_int64() || format->get_int64() < 1) {
    throw std::runtime_error{"not a looplab result file: it has no \"format\" number"};
  }
  if (format->get_int64() > kFormat) {
    throw std::runtime_error{
        fmt::format("it has format {}, which is newer than this looplab's "
                    "format {}; upgrade looplab",
                    format->get_int64(), kFormat)};
  }
}

}  // namespace

std::string to_json(const Result& result) { return Writer::write(result, 0) + '\n'; }

Result result_from_json(std::string_view text) {
  json::value document;
  try {
    document = parse_json(text);
  } catch (const JsonError& error) {
    throw std::runtime_error{
        fmt::format("the result file is truncated or damaged: {}", error.what())};
  }
  check_format(document);
  Result result;
  Reader::read(document, "", result);
  return result;
}

}  // namespace looplab::loadtests
