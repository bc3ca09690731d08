#pragma once

#include <sys/types.h>

#include <filesystem>

#include "common/clock.h"
#include "watch/threads/activity.h"

namespace looplab::threads {

// Reads what one thread of another process is doing, without disturbing it.
//
//   ThreadReader reader{pid, pid};
//   while (is_stalled()) { sleep_for(10ms); spent += reader.look(epoll, true); }
class ThreadReader {
 public:
  // Only a process that may trace the thread is told which descriptor it waits on.
  static constexpr int kUnknownDescriptor = -1;

  ThreadReader(pid_t process, pid_t thread);

  // The descriptor, if the thread is asleep in epoll_wait just now.
  std::optional<int> polled_descriptor() const;

  // Gives the time since the last look to what the thread is doing now. Waiting on `loops_epoll` is
  // the loop's own rest, and waiting on any other is a call, as in Node's execSync. Where the
  // descriptor cannot be read, `is_neglecting_input` tells the two apart.
  TimeSpent look(int loops_epoll, bool is_neglecting_input);

  std::uint64_t sleeps() const { return last_.sleeps; }  // how often it has gone to sleep, so far

 private:
  struct Reading {
    Instant at;
    char state = 0;  // as `ps` shows it, or 0 once the thread has gone
    std::uint64_t sleeps = 0;
    double running_ms = 0;
    double runnable_ms = 0;
  };
  struct SystemCall {
    long number = 0;
    unsigned long first_argument = 0;
  };

  Reading read() const;
  std::optional<SystemCall> system_call() const;
  std::optional<Activity> sleeping_activity(int loops_epoll, bool is_neglecting_input) const;
  Activity activity_in(const SystemCall& call) const;

  std::filesystem::path directory_;
  Reading last_;
};

// The scheduler counts a thread that its cgroup's quota holds back as runnable. This tells the two
// apart, given how long the cgroup was throttled meanwhile.
void separate_throttling(TimeSpent& spent, double throttled_ms);

}  // namespace looplab::threads
