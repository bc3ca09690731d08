#include "lessons/snippet.h"

#include <fmt/format.h>
#include <boost/json/value.hpp>

#include <fstream>
#include <utility>

#include "common/child_process.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "common/json.h"
#include "common/text.h"
#include "embedded/tracer.h"

namespace looplab::lessons {
namespace {

namespace fs = std::filesystem;

constexpr Duration kTimeLimit = 10s;
constexpr int kUnsettledAwait = 13;  // one of Node's exit statuses

// What the tracer wrote down.
struct Log {
  Events events;
  std::string output;   // all that went through it, as it was written
  std::string failure;  // the end of a sentence that starts with the file's name
};

void add_write(Log& log, const boost::json::object& write) {
  std::string_view text = write.at("text").as_string();
  const int callback = write.at("callback").to_number<int>();
  // A line that several callbacks write gets an event for each, since they ran apart.
  bool continues_line = !log.events.empty() && !log.output.ends_with('\n') &&
                        (log.events.back().callback == callback || text.starts_with('\n'));
  log.output += text;
  if (text.empty()) return;
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const std::string_view line : split(text, '\n')) {
    if (std::exchange(continues_line, false)) {
      log.events.back().text += line;
      continue;
    }
    log.events.push_back({
        .text = std::string{line},
        .line = write.at("line").to_number<int>(),
        .phase = std::string{write.at("phase").as_string()},
        .queue = std::string{write.at("queue").as_string()},
        .at = from_ms(write.at("atMs").to_number<double>()),
        .outer_callback = write.at("outerCallback").to_number<int>(),
        .callback = callback,
    });
  }
}

Log read_log(std::string_view lines) {
  Log log;
  std::vector<std::string_view> records = split(lines, '\n');
  records.pop_back();  // which is empty, or still being written
  for (const std::string_view line : records) {
    const boost::json::object record = parse_json(line).as_object();
    if (record.contains("failure")) {
      log.failure = record.at("failure").as_string();
    } else {
      add_write(log, record);
    }
  }
  return log;
}

// Node's account of an error, which points at the line, without the frames of Node itself.
std::string error_report(std::string_view output, std::string_view printed) {
  if (output.starts_with(printed)) output.remove_prefix(printed.size());
  std::string report;
  for (const std::string_view line : split(trimmed(output).substr(0, 2000), '\n')) {
    const bool is_frame = trimmed(line).starts_with("at ");
    const bool is_users = line.find('/') < line.find("node:") && !line.ends_with(" {");
    if (line.empty() || line.starts_with("Node.js v") || (is_frame && !is_users)) continue;
    if (line.find("tracer.cjs") == std::string_view::npos) report += "\n  " + printable(line);
  }
  return report;
}

Events run_on_node(const fs::path& node, const fs::path& file) {
  const ScratchDirectory directory;
  const fs::path tracer = directory.path() / "tracer.cjs";
  const fs::path log_file = directory.path() / "log.jsonl";
  std::ofstream{tracer} << embedded::tracer();
  std::ofstream{log_file}.flush();

  const ChildProcess child{{node, "--no-warnings", "--require", tracer, fs::absolute(file)}};
  const Instant deadline = Clock::now() + kTimeLimit;
  while (!child.exit_status() && Clock::now() < deadline) {
    if (was_interrupted()) throw Interrupted{};
    std::this_thread::sleep_for(2ms);
  }

  const std::optional<int> status = child.exit_status();
  Log log = read_log(read_whole_file(log_file));
  const auto fail = [&](std::string_view problem) {
    throw SnippetError{fmt::format("{} {}", file.string(), problem), std::move(log.events)};
  };
  if (!status) {
    fail(
        "was still running after 10 s, and was stopped. It has an endless loop, or a timer or a "
        "server that keeps Node alive");
  }
  if (*status == kUnsettledAwait) fail("ended while a top-level await was still unsettled");
  const bool is_all_traced = log.output.ends_with(child.output());
  if (!log.failure.empty() || (*status != 0 && !is_all_traced)) {
    fail((log.failure.empty() ? fmt::format("ended with status {}", *status) : log.failure) +
         (is_all_traced ? "" : ':' + error_report(child.output(), log.output)));
  }
  if (!is_all_traced) {
    fail(
        "printed something that cannot be placed in the order, as a child process does. Print "
        "with console.log or process.stdout.write");
  }
  return std::move(log.events);
}

}  // namespace

bool is_javascript(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".js" || extension == ".cjs" || extension == ".mjs";
}

Lesson from_snippet(const fs::path& file) {
  if (const auto cause = wrong_encoding(read_whole_file(file))) {
    throw std::runtime_error{fmt::format("Node cannot run {}: {}", file.string(), *cause)};
  }
  const auto run = [file](int /*run_number*/, const std::stop_token& /*stop*/) {
    const std::optional<fs::path> node = find_on_path("node");
    if (node) return run_on_node(*node, file);
    throw std::runtime_error{"there is no node on the PATH to run " + file.string() +
                             " with; install Node.js. The built-in lessons need none"};
  };
  return {.javascript = read_text_file(file), .run = run, .runs_on_node = true};
}

}  // namespace looplab::lessons
