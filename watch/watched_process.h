#pragma once

#include <deque>
#include <functional>
#include <map>

#include "watch/records.h"
#include "watch/request_names.h"
#include "watch/threads/thread_reader.h"

namespace looplab::watch {

// A stall, with all that was seen during it.
struct Evidence : StallRecord {
  std::vector<Sample> samples;
  std::vector<Capture> captures;
  threads::TimeSpent time;  // by the kernel; it adds up to the stall's length, or to nothing
  double contended_ms = 0;  // the part of that spent trying a lock again and again, as for the GIL
  bool is_final = false;
};

// Joins one agent's records, and the kernel's view of its thread, into stalls.
class WatchedProcess {
 public:
  using OnStall = std::function<void(Evidence)>;

  // An agent with a GIL has no profiler, and falls silent while native code holds that lock.
  WatchedProcess(pid_t process, bool has_gil, OnStall on_stall);

  void add(StallRecord stall);
  void add(Capture capture);
  void add(Profile profile);
  void add(const Owners& owners);
  void add(LoopThread loop);
  void heard() { unanswered_since_ms_.reset(); }  // call it for each record

  RequestNames& requests() { return requests_; }

  // Samples the loop's thread. Gives whether it may be stalled, as it may whenever it is not idle.
  bool look();

  // Gives up on the samples of the last stalls.
  void finish();

 private:
  struct Look {
    double at_ms;
    threads::TimeSpent spent;
    bool is_contended;
  };

  void note_silence();
  void tell(const StallRecord& stall, bool is_final);
  void give_up_on_ongoing();
  void forget_the_past();

  const pid_t process_;
  const bool has_gil_;
  const OnStall on_stall_;
  std::optional<threads::ThreadReader> reader_;  // while a loop runs
  RequestNames requests_;
  std::map<int, int> times_polled_;  // by descriptor; the commonest is the loop's own
  std::uint64_t busy_looks_ = 0;     // in a row
  double throttled_ms_;

  std::deque<StallRecord> awaiting_samples_;
  std::optional<StallRecord> ongoing_;
  double last_ended_turn_ = 0;
  double next_explained_ms_ = 0;  // the length at which that one is next told
  std::deque<Sample> samples_;
  std::deque<Capture> captures_;
  std::deque<Look> looks_;
  std::optional<double> unanswered_since_ms_;
  double silent_turn_ = 0;  // of the last stall that only silence told of
};

}  // namespace looplab::watch
