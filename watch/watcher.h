#pragma once

#include <condition_variable>
#include <mutex>

#include "watch/agents/node/install.h"
#include "watch/attribution.h"
#include "watch/census.h"
#include "watch/receiver.h"

namespace looplab::watch {

struct Watched {
  bool saw_program = false;
  bool saw_end_of_startup = false;
  std::vector<LoopStall> startup;
  std::vector<LoopStall> stalls;
  threads::Pids listeners;
  std::vector<Gap> gaps;
};

// Has an agent put into each process that gets `environment()`, and explains their stalls on a
// thread of its own. If that cannot be set up, the environment is empty and there is a gap.
//
//   Watcher watcher{{.threshold_ms = 50}, command};
//   ChildProcess server{command, {watcher.environment()}};
//   watcher.start();
//   ...
//   const Watched watched = watcher.finish();
class Watcher {
 public:
  // For each stall after start-up, and several times for a long one. On the watcher's thread.
  using OnStall = std::function<void(const LoopStall&)>;

  Watcher(WatchSettings settings, const std::vector<std::string>& command, OnStall on_stall = {});
  ~Watcher();

  const std::map<std::string, std::string>& environment() const { return environment_; }

  void start();  // its threads, which take the caller's signal mask
  Watched finish();

 private:
  struct Process {
    bool is_in_startup(const LoopStall& stall) const;

    std::map<std::string, double> milestones;
    std::optional<node::Sources> sources;
  };

  void stop();
  void run();
  void handle(pid_t id, News& news);
  threads::Pids watched_processes() const;

  const WatchSettings settings_;
  const OnStall on_stall_;
  std::map<std::string, std::string> environment_;
  std::filesystem::path agent_;

  std::mutex mutex_;
  std::condition_variable has_news_;
  std::deque<std::pair<pid_t, News>> news_;  // guarded by mutex_
  bool is_ending_ = false;                   // and so is this

  // The watcher's thread has these until it ends.
  node::ScriptCache scripts_;
  std::map<pid_t, Process> processes_;
  std::map<std::pair<double, pid_t>, LoopStall> stalls_;  // by turn
  std::vector<Gap> gaps_;
  Census census_;

  std::optional<Receiver> receiver_;
  std::thread thread_;
};

}  // namespace looplab::watch
