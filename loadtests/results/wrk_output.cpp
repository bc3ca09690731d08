#include "loadtests/results/wrk_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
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

// A count of errors that cannot be read must not pass for none.
double count(std::string_view word, std::string_view suffix = "") {
  if (const auto value = number(word, suffix)) return *value;
  throw std::runtime_error{"the wrk output is invalid: a count of errors is not a number"};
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

// Without any user and password.
std::string origin_of(std::string_view url) {
  const std::size_t start = url.find("://") == std::string_view::npos ? 0 : url.find("://") + 3;
  const std::string_view authority = url.substr(start, url.find_first_of("/?#", start) - start);
  return fmt::format("{}{}", url.substr(0, start), authority.substr(authority.rfind('@') + 1));
}

std::string path_of(std::string_view url) {
  if (url.starts_with("http://") || url.starts_with("https://"))
    url.remove_prefix(url.find(':') + 3);
  url = url.substr(0, url.find_first_of("?#"));
  return url.find('/') == std::string_view::npos ? "/" : std::string{url.substr(url.find('/'))};
}

const char* contradiction_in(const WrkOutput& run) {
  constexpr double kRounding = 0.02;
  const double rate = 1000 * run.requests / run.elapsed_ms;
  if (run.elapsed_ms <= 0 || std::abs(run.requests_per_s - rate) > kRounding * rate + 0.01) {
    return "Requests/sec is not its requests divided by its time";
  }
  if (run.elapsed_ms > 2 * time_ms(run.duration).value_or(run.elapsed_ms) + 5000) {
    return "it ran for far longer than it was told to";
  }
  if (run.mean_ms > run.elapsed_ms * (1 + kRounding))
    return "its replies took longer than the whole run";
  double lower_ms = 0;
  for (const auto& [percent, ms] : run.percentiles_ms) {
    if (ms > 0 && ms < std::exchange(lower_ms, ms)) return "its percentiles are out of order";
  }
  if (run.bad_statuses > run.requests) return "it has more bad replies than replies";
  return nullptr;
}

void check(const WrkOutput& run) {
  if (run.mean_ms < 0 || run.max_ms < 0 || run.requests < 0 || run.requests_per_s < 0) {
    throw std::runtime_error{
        "the wrk output is cut short: it needs the lines from 'Latency' to 'Requests/sec'"};
  }
  if (run.requests == 0 || run.max_ms == 0) {
    throw std::runtime_error{
        fmt::format("the wrk output is invalid: its latencies are all zero, so no reply was timed "
                    "({} requests, {} timeouts); run it again with a longer --timeout and -d",
                    run.requests, run.timeouts)};
  }
  if (const char* what = contradiction_in(run)) {
    throw std::runtime_error{
        fmt::format("the wrk output is invalid, as it contradicts itself: {}", what)};
  }
}

void read_line(const Words& line, WrkOutput& run) {
  if (const auto running = match(line, "Running _ test @ _")) {
    if (!run.duration.empty()) check(run);  // the one before never ended
    run = {.origin = origin_of(running->at(1)),
           .path = path_of(running->at(1)),
           .duration = std::string{running->at(0)}};
  } else if (const auto size = match(line, "_ threads and _ connections")) {
    run.threads = size->at(0);
    run.connections = size->at(1);
  } else if (const auto stats = match(line, "Latency _ _ _"); stats && time_ms(stats->at(0))) {
    run.mean_ms = *time_ms(stats->at(0));
    run.max_ms = time_ms(stats->at(2)).value_or(-1);
  } else if (const auto total = match(line, "_ requests in _")) {
    run.requests = number(total->at(0)).value_or(-1);
    run.elapsed_ms = time_ms(total->at(1).substr(0, total->at(1).find(','))).value_or(-1);
  } else if (match(line, "Uncorrected Latency")) {
    run.is_in_uncorrected_table = true;
  } else if (const auto errors = match(line, "errors: connect _ read _ write _ timeout _")) {
    run.read_errors = count(errors->at(1), ",");
    run.other_socket_errors = count(errors->at(0), ",") + count(errors->at(2), ",");
    run.timeouts = count(errors->at(3));
  } else if (const auto bad = match(line, "3xx responses: _")) {
    run.bad_statuses = count(bad->at(0));
  } else if (const auto rate = match(line, "Requests/sec: _")) {
    run.requests_per_s = number(rate->at(0)).value_or(-1);
  } else if (line.size() >= 2 && !run.is_in_uncorrected_table) {
    const auto percent = number(line[line.size() - 2], "%");
    const auto time = time_ms(line.back());
    if (percent && time) run.percentiles_ms[*percent] = *time;
  }
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain = without_colours(without_byte_order_mark(text));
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
  if (runs.empty()) throw std::runtime_error{"neither a result file nor the output of wrk"};
  return runs;
}

}  // namespace looplab::loadtests
