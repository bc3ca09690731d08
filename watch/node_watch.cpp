#include "watch/node_watch.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "common/files.h"
#include "common/text.h"
#include "embedded/preload.h"
#include "loadtests/results/blocking_fields.h"

namespace looplab::loadtests {

namespace fs = std::filesystem;

// One line of the log, as watch/agents/node/watcher.cjs writes it: a stall, a milestone or a failure.
struct LogRecord {
  LoopStall stall;
  double turn = 0;
  bool is_explained = false;
  std::string milestone;
  std::string failure;
};

void fields(auto& io, Is<StackFrame> auto& frame) {
  io.required("function", frame.function);
  io.required("file", frame.file);
  io.required("line", frame.line);
  io.optional("caller", frame.caller);
}

void fields(auto& io, Is<LogRecord> auto& record) {
  io.required("process", record.stall.process);
  io.optional("at_ms", record.stall.at_ms);
  io.optional("length_ms", record.stall.length_ms);
  io.optional("has_ended", record.stall.has_ended);
  io.optional("blockers", record.stall.blockers);
  io.optional("frames", record.stall.frames);
  io.optional("samples", record.stall.samples);
  io.optional("is_explained", record.is_explained);
  io.optional("turn", record.turn);
  io.optional("milestone", record.milestone);
  io.optional("failure", record.failure);
}

namespace {

bool is_in_some_environment(const std::string& text) {
  std::error_code ignored;
  for (const fs::path& process : fs::directory_iterator{"/proc", ignored}) {
    std::ifstream environment{process / "environ"};
    for (std::string variable; std::getline(environment, variable, '\0');) {
      if (variable.find(text) != std::string::npos) return true;
    }
  }
  return false;
}

}  // namespace

NodeWatch::NodeWatch(Duration threshold, bool keeps_samples)
    : directory_{make_temporary_directory()} {
  const auto add_file = [this](std::string_view file, std::string_view content, int permissions) {
    write_file_atomically(directory_ / file, content);
    fs::permissions(directory_ / file, static_cast<fs::perms>(permissions));
  };
  // Node fails to start if it cannot read a preload, and a command may run it as another user.
  fs::permissions(directory_, static_cast<fs::perms>(0755));
  for (const auto& [file, content] : embedded::preload()) add_file(file, content, 0644);
  add_file("settings.json",
           fmt::format(R"({{"thresholdMs": {}, "directory": {}, "keepsSamples": {}}})",
                       to_ms(threshold), json_string(fs::current_path().string()), keeps_samples),
           0644);
  add_file("stalls.jsonl", "", 0600);
  log_.open(directory_ / "stalls.jsonl");
}

NodeWatch::~NodeWatch() {
  std::error_code ignored;
  if (!is_in_some_environment(directory_.filename().string())) {
    fs::remove_all(directory_, ignored);
    return;
  }
  // A daemon lives on, and each Node that it starts needs a preload. That alone does nothing.
  for (const fs::path& file : fs::directory_iterator{directory_, ignored}) {
    if (file.filename() != "watch.cjs") fs::remove(file, ignored);
  }
}

std::map<std::string, std::string> NodeWatch::environment() const {
  const std::string path =
      replace_all(replace_all((directory_ / "watch.cjs").string(), "\\", "\\\\"), "\"", "\\\"");
  const char* own = std::getenv("NODE_OPTIONS");
  return {{"NODE_OPTIONS", fmt::format("--require \"{}\" {}", path, own ? own : "")}};
}

std::vector<LoopStall> NodeWatch::read_news() {
  std::vector<LoopStall> news;
  log_.clear();
  for (std::string text; std::getline(log_, text);) {
    unfinished_line_ += text;
    if (log_.eof()) break;
    LogRecord record;
    try {
      JsonReader::read(parse_json(std::exchange(unfinished_line_, {})), "", record);
    } catch (const std::runtime_error&) {
      record.failure = "its log is damaged, as by a full disk";
    }
    const LoopStall& stall = record.stall;
    if (!record.failure.empty()) {
      failure_ = record.failure;
    } else if (!record.milestone.empty()) {
      milestones_[stall.process][record.milestone] = stall.at_ms;
    } else if (stall.length_ms == 0) {
      stalls_.erase({record.turn, stall.process});
    } else {
      LoopStall& known = stalls_[{record.turn, stall.process}];
      // A stall's new length is logged before it is explained anew.
      if (record.is_explained) {
        news.push_back(known = stall);
      } else {
        static_cast<Stall&>(known) = static_cast<const Stall&>(stall);
        known.process = stall.process;
      }
    }
  }
  return news;
}

std::optional<double> NodeWatch::time_of(const char* milestone, std::uint64_t process) const {
  const auto reached = milestones_.find(process);
  if (reached == milestones_.end() || !reached->second.contains(milestone)) return std::nullopt;
  return reached->second.at(milestone);
}

bool NodeWatch::is_in_startup(const LoopStall& stall) const {
  const auto follows = [&](const char* milestone) {
    return time_of(milestone, stall.process).value_or(INFINITY) < stall.at_ms + stall.length_ms / 2;
  };
  const std::optional<double> listened_ms = time_of("listened", stall.process);
  if (!listened_ms) return !follows("waited");
  const bool ended_in_listening = std::abs(*listened_ms - stall.at_ms - stall.length_ms) < 1;
  return ended_in_listening || !(follows("listened") || follows("rested"));
}

bool NodeWatch::saw_end_of_startup() const {
  return std::ranges::any_of(milestones_, [this](const auto& each) {
    return time_of("listened", each.first) || time_of("waited", each.first);
  });
}

std::vector<LoopStall> NodeWatch::stalls(bool of_startup) const {
  std::vector<LoopStall> chosen;
  for (const auto& [key, stall] : stalls_) {
    if (is_in_startup(stall) == of_startup) chosen.push_back(stall);
  }
  return chosen;
}

}  // namespace looplab::loadtests
