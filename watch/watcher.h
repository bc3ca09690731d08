#pragma once

#include <condition_variable>
#include <mutex>

#include "watch/agents/node/sources.h"
#include "watch/attribution.h"
#include "watch/census.h"
#include "watch/pool_tally.h"
#include "watch/receiver.h"

namespace looplab::watch {

struct Watched {
  bool saw_program = false;
  bool saw_end_of_startup = false;
  std::size_t processes = 0;  // that are being watched now
  threads::Pids listeners;
  std::set<std::string> served;  // fingerprints of the requests that have had a good reply
  std::vector<Gap> gaps;

  std::vector<PoolSample> pools;     // each is given once
  std::vector<LoopStall> stalls;     // and so is each of these
  std::vector<LoopStall> unsettled;  // these go on, or may yet turn out to be start-up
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
  // For each stall as it ends, and more than once a second while it lasts. On the watcher's thread.
  using OnStall = std::function<void(const LoopStall&)>;

  Watcher(WatchSettings settings, const std::vector<std::string>& command, OnStall on_stall = {});
  ~Watcher();

  const std::map<std::string, std::string>& environment() const { return environment_; }

  void start();    // its threads, which take the caller's signal mask
  Watched take();  // from any thread: how things stand, with the stalls since the last call
  Watched finish();

 private:
  struct Process {
    bool follows(const LoopStall& stall, const char* milestone) const;
    bool is_in_startup(const LoopStall& stall) const;

    std::map<std::string, double> milestones;
    std::unique_ptr<Explainer> explainer;   // while its agent is connected
    std::map<double, LoopStall> unsettled;  // by turn
  };

  void stop();
  void run();
  void handle(pid_t id, News& news);
  void add_stall(pid_t id, const Evidence& evidence);
  void add_milestone(pid_t id, const Milestone& milestone);
  void add_pool(pid_t id, const PoolRecord& record);
  void add_gap(pid_t id, Gap gap);
  void settle(Process& process);
  void take_census();
  threads::Pids watched_processes() const;

  const WatchSettings settings_;
  const OnStall on_stall_;
  std::map<std::string, std::string> environment_;
  std::filesystem::path agent_;

  std::mutex mutex_;
  std::condition_variable has_news_;
  std::deque<std::pair<pid_t, News>> news_;  // guarded by mutex_
  bool is_ending_ = false;                   // and so is this

  std::mutex findings_mutex_;  // guards these four
  node::ScriptCache scripts_;
  std::map<pid_t, Process> processes_;
  Watched watched_;
  Census census_;

  std::optional<Receiver> receiver_;
  std::thread thread_;
};

}  // namespace looplab::watch
