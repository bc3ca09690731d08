#include "lessons/node_run.h"

#include <fmt/format.h>
#include <boost/json/value.hpp>

#include <fstream>
#include <utility>

#include "common/child_process.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "common/json.h"
#include "common/text.h"
#include "embedded/nudge.h"
#include "embedded/tracer.h"

namespace looplab::lessons {
namespace {

namespace fs = std::filesystem;

constexpr Duration kNodeTimeLimit = 10s;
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
        .queued_in = std::string{write.at("queuedIn").as_string()},
        .delay_ms = write.at("delayMs").to_number<double>(),
        .is_in_executor = write.at("isInExecutor").as_bool(),
        .is_in_module = write.at("isInModule").as_bool(),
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

struct Ending {
  std::optional<int> status;  // unless time ran out
  std::string output;
  Log log;
};

Ending run_node(const fs::path& file, Nudge nudge, bool is_traced) {
  const std::optional<fs::path> node = find_on_path("node");
  if (!node) {
    throw std::runtime_error{"there is no node on the PATH to run " + file.string() +
                             " with; install Node.js. The built-in lessons need none"};
  }
  const ScratchDirectory directory;
  std::vector<std::string> command{*node, "--no-warnings"};
  const auto preload = [&](const char* name, std::string_view code) {
    std::ofstream{directory.path() / name} << code;
    command.insert(command.end(), {"--require", directory.path() / name});
  };
  if (is_traced) preload("tracer.cjs", embedded::tracer());
  if (nudge != Nudge::none) preload("nudge.cjs", embedded::nudge());
  command.push_back(fs::absolute(file));
  const fs::path log_file = directory.path() / "log.jsonl";
  std::ofstream{log_file}.flush();

  const ChildProcess child{
      command, {.environment = {{"LOOPLAB_NUDGE", nudge == Nudge::slow ? "slow" : ""}}}};
  const Instant deadline = Clock::now() + kNodeTimeLimit;
  while (!child.exit_status() && Clock::now() < deadline) {
    if (was_interrupted()) throw Interrupted{};
    std::this_thread::sleep_for(2ms);
  }
  return {child.exit_status(), child.output(), read_log(read_whole_file(log_file))};
}

}  // namespace

std::optional<std::string> run_untraced(const fs::path& file, Nudge nudge) {
  Ending ending = run_node(file, nudge, false);
  return ending.status == 0 ? std::optional{std::move(ending.output)} : std::nullopt;
}

Trace run_traced(const fs::path& file, Nudge nudge) {
  Ending ending = run_node(file, nudge, true);
  Log& log = ending.log;
  const auto fail = [&](std::string_view problem) {
    throw SnippetError{fmt::format("{} {}", file.string(), problem), std::move(log.events)};
  };
  if (!ending.status) {
    fail(
        "was still running after 10 s, and was stopped. It has an endless loop, or a timer or a "
        "server that keeps Node alive");
  }
  const int status = *ending.status;
  if (status == kUnsettledAwait) fail("ended while a top-level await was still unsettled");
  const bool is_all_traced = log.output.ends_with(ending.output);
  if (!log.failure.empty() || (status != 0 && !is_all_traced)) {
    fail((log.failure.empty() ? fmt::format("ended with status {}", status) : log.failure) +
         (is_all_traced ? "" : ':' + error_report(ending.output, log.output)));
  }
  if (!is_all_traced) {
    fail(
        "printed something that cannot be placed in the order, as a child process does. Print "
        "with console.log or process.stdout.write");
  }
  return {std::move(log.events), std::move(log.output)};
}

}  // namespace looplab::lessons
