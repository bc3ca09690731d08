#pragma once

#include "watch/blocking.h"
#include "watch/watched_process.h"

namespace looplab::watch {

struct StackFrame {
  std::string function;
  std::string file;
  int line = 0;
};

// One turn of a process's loop that took too long, explained.
struct LoopStall : Stall {  // `at_ms` is on this machine's steady clock
  std::uint64_t process = 0;
  bool has_ended = false;
  std::vector<Blocker> blockers;  // worst first
  threads::TimeSpent time;
  std::string request;  // that most of it went to, if that is known
  std::chrono::system_clock::time_point began;
  bool is_final = false;  // no more will be told of it, though its process may have died first
  bool is_startup = false;
  bool is_for_want_of_cpu = false;  // and so it has no blockers
  bool loads_modules = false;
  std::vector<std::pair<std::vector<StackFrame>, double>> samples;  // outermost first, and their ms
};

struct WatchSettings {
  double threshold_ms = 0;
  bool keeps_samples = false;
  bool names_requests = false;
};

// Knows what one process's stacks mean, in its language.
class Explainer {
 public:
  virtual ~Explainer() = default;

  virtual void add(Script&& /*script*/) {}
  // Fills in the stall's blockers, in any order.
  virtual void share_out(const Evidence& evidence, LoopStall& stall, bool keeps_samples) = 0;
  virtual Blocker user_of(const PoolJob& job) = 0;
};

// Shares a stall out among the lines that spent it.
LoopStall explain(const Evidence& evidence, Explainer& explainer, const WatchSettings& settings);

}  // namespace looplab::watch
