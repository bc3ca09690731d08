#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "common/clock.h"

namespace looplab {

// A program that, with all that it starts, cannot outlive this one, even after Ctrl-C or a kill.
// No shell is involved. The thread that starts it has to outlive it.
//
//   const ChildProcess wrk{{"wrk", "--version"}};
//   wrk.wait_for_output("\n");
class ChildProcess {
 public:
  struct Options {
    std::map<std::string, std::string> environment;  // on top of this process's
    Duration grace{};                                // between SIGTERM and SIGKILL
  };

  explicit ChildProcess(const std::vector<std::string>& command) : ChildProcess{command, {}} {}
  ChildProcess(const std::vector<std::string>& command, const Options& options);
  ~ChildProcess();  // ends it
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  pid_t supervisor() const { return supervisor_; }  // the ancestor of all its processes
  std::optional<int> exit_status() const;           // once it has ended; 128 + N for signal N
  std::string output() const;                       // the last 64 KiB or so, of both streams

  // Blocks until the output holds `text`. Returns false if the program ends or time runs out.
  bool wait_for_output(std::string_view text) const;

 private:
  void collect_output(int pipe);

  pid_t supervisor_;
  mutable std::mutex mutex_;
  std::string output_;  // guarded by mutex_
  mutable std::jthread collector_;
};

int shell_status(int wait_status);  // the exit status, or 128 + N for signal N

// "exited with status 1" or "was ended by SIGKILL", for a status as a shell gives it.
std::string describe_ending(int shell_status);

std::optional<std::filesystem::path> find_on_path(std::string_view program);

// This process's environment with `changes`, as NAME=value.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes);

// The null-ended array that exec takes. It points into `strings`.
std::vector<char*> as_c_strings(const std::vector<std::string>& strings);

}  // namespace looplab
