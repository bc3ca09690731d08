#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include "common/clock.h"
#include "watch/blocking.h"

namespace looplab::loadtests {

struct StackFrame {
  std::string function;
  std::string file;
  std::uint64_t line = 0;
  std::optional<std::size_t> caller;  // an earlier frame of the same stall
};

// One turn of a Node process's loop that took too long.
struct LoopStall : Stall {  // `at_ms` is on this machine's steady clock
  std::uint64_t process = 0;
  bool has_ended = false;
  std::vector<Blocker> blockers;  // worst first
  std::vector<StackFrame> frames;
  std::vector<std::pair<double, double>> samples;  // the innermost frame, and milliseconds
};

// Puts the watcher of watch/agents/node/ into every Node process that gets `environment()`, and reads the
// stalls that they log.
//
//   NodeWatch watch{50ms, false};
//   ChildProcess server{{"npm", "start"}, {watch.environment()}};
//   for (const LoopStall& stall : watch.read_news()) ...
class NodeWatch {
 public:
  NodeWatch(Duration threshold, bool keeps_samples);
  ~NodeWatch();
  NodeWatch(const NodeWatch&) = delete;
  NodeWatch& operator=(const NodeWatch&) = delete;

  std::map<std::string, std::string> environment() const;

  // What was logged since the last call. A long stall comes several times, as it grows.
  std::vector<LoopStall> read_news();

  // Start-up lasts until a process listens or has had a rest. If it never listens, until it waits.
  bool is_in_startup(const LoopStall& stall) const;
  std::vector<LoopStall> stalls(bool of_startup) const;

  bool saw_node() const { return !milestones_.empty(); }
  bool saw_end_of_startup() const;
  const std::string& failure() const { return failure_; }  // of the watcher itself

 private:
  std::optional<double> time_of(const char* milestone, std::uint64_t process) const;

  std::filesystem::path directory_;
  std::ifstream log_;
  std::string unfinished_line_;
  std::map<std::uint64_t, std::map<std::string, double>> milestones_;  // by process, then by name
  std::map<std::pair<double, std::uint64_t>, LoopStall> stalls_;       // by turn and process
  std::string failure_;
};

}  // namespace looplab::loadtests
