#include "loadtests/results/wrk_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <stdexcept>
#include <utility>

#include "common/text.h"

namespace looplab::loadtests {
namespace {

using Words = std::vector<std::string_view>;

// A number followed by exactly `suffix`.
std::optional<double> number(std::string_view word, std::string_view suffix = "") {
  constexpr double kLargest = 1e15;
  double value = 0;
  const auto [stop, error] = std::from_chars(word.begin(), word.end(), value);
  const bool is_sound = error == std::errc{} && value >= 0 && value < kLargest;
  if (!is_sound || std::string_view{stop, word.end()} != suffix) return std::nullopt;
  return value;
}

std::optional<double> time_ms(std::string_view word) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"us", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
  for (const auto& [suffix, scale] : kUnits) {
    if (const auto value = number(word, suffix)) return *value * scale;
  }
  return std::nullopt;
}

// Looks for words in a row anywhere in the line, so that a log's prefix or a quote mark does no
// harm. Each "_" stands for any word, and those are returned.
std::optional<Words> match(const Words& line, std::string_view pattern) {
  const Words wanted = split(pattern, ' ');
  const auto fits = [](std::string_view word, std::string_view want) {
    return want == "_" || word == want;
  };
  auto word = std::search(line.begin(), line.end(), wanted.begin(), wanted.end(), fits);
  if (word == line.end()) return std::nullopt;
  Words captured;
  for (const std::string_view want : wanted) {
    if (want == "_") captured.push_back(*word);
    ++word;
  }
  return captured;
}

std::string path_of(std::string_view url) {
  if (url.starts_with("http://") || url.starts_with("https://"))
    url.remove_prefix(url.find(':') + 3);
  url = url.substr(0, url.find_first_of("?#"));
  return url.find('/') == std::string_view::npos ? "/" : std::string{url.substr(url.find('/'))};
}

void check(const WrkOutput& run) {
  if (run.mean_ms < 0 || run.max_ms < 0 || run.requests < 0 || run.requests_per_s < 0) {
    throw std::runtime_error{
        "the wrk output is cut short: it needs the lines from 'Latency' to 'Requests/sec'"};
  }
  const bool has_percentiles = !run.percentiles_ms.empty();
  if (run.requests == 0 || run.max_ms == 0 ||
      (has_percentiles && run.percentiles_ms.rbegin()->second == 0)) {
    throw std::runtime_error{
        fmt::format("the wrk output is invalid: its latencies are all zero, so no reply was timed "
                    "({} requests, {} timeouts); run it again with a longer --timeout and -d",
                    run.requests, run.timeouts)};
  }
}

void read_line(const Words& line, WrkOutput& run) {
  if (const auto running = match(line, "Running _ test @ _")) {
    if (!run.duration.empty()) check(run);  // the one before never ended
    run = {.path = path_of(running->at(1)), .duration = std::string{running->at(0)}};
  } else if (const auto size = match(line, "_ threads and _ connections")) {
    run.threads = size->at(0);
    run.connections = size->at(1);
  } else if (const auto stats = match(line, "Latency _ _ _"); stats && time_ms(stats->at(0))) {
    run.mean_ms = *time_ms(stats->at(0));
    run.max_ms = time_ms(stats->at(2)).value_or(-1);
  } else if (const auto total = match(line, "_ requests in")) {
    run.requests = number(total->at(0)).value_or(-1);
  } else if (const auto errors = match(line, "errors: connect _ read _ write _ timeout _")) {
    for (int i = 0; i < 3; ++i) run.socket_errors += number(errors->at(i), ",").value_or(0);
    run.timeouts = number(errors->at(3)).value_or(0);
  } else if (const auto bad = match(line, "3xx responses: _")) {
    run.bad_statuses = number(bad->at(0)).value_or(0);
  } else if (const auto rate = match(line, "Requests/sec: _")) {
    run.requests_per_s = number(rate->at(0)).value_or(-1);
  } else if (line.size() >= 2) {
    const auto percent = number(line[line.size() - 2], "%");
    const auto time = time_ms(line.back());
    if (percent && time) run.percentiles_ms[*percent] = *time;
  }
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain{without_byte_order_mark(text)};
  std::ranges::replace(plain, '\t', ' ');
  std::ranges::replace(plain, '\r', '\n');
  // Text copied from a web page is indented with no-break spaces.
  for (auto at = plain.find("\u00a0"); at != std::string::npos; at = plain.find("\u00a0", at)) {
    plain[at] = plain[at + 1] = ' ';
  }
  return plain;
}

}  // namespace

std::vector<WrkOutput> parse_wrk_output(std::string_view text) {
  const std::string plain = with_plain_spaces(text);
  std::vector<WrkOutput> runs;
  WrkOutput run;
  for (const std::string_view line : split(plain, '\n')) {
    Words words = split(line, ' ');
    std::erase(words, "");
    read_line(words, run);
    if (run.requests_per_s < 0) continue;
    check(run);
    runs.push_back(std::exchange(run, {}));
  }
  if (!run.duration.empty() || run.mean_ms >= 0) check(run);
  if (runs.empty())
    throw std::runtime_error{"neither a result file nor the output of wrk in UTF-8"};
  return runs;
}

}  // namespace looplab::loadtests
