#pragma once

#include <map>
#include <string>
#include <string_view>

#include "server/loop/task.h"
#include "server/monitor/history.h"
#include "server/monitor/stall.h"

namespace looplab::monitor {

// The life of one job: it waits, it runs, and its result is handed back to the loop.
struct JobRecord {
  RouteId route;
  const char* outcome;
  int track;  // see Trace::track_of
  Instant accepted;
  Instant started;
  Instant stopped;
  Instant handed_back;
};

// The recent past of the loop and of each thread that ran a job.
class Trace {
 public:
  // A track is a thread id to a viewer, and Perfetto takes 0 to mean the first thread.
  static constexpr int kLoopTrack = 1;
  static constexpr int kStallTrack = 2;

  explicit Trace(const RouteNames& names) : names_{names} {}

  void add_loop_time(RouteId route, Instant from, Instant to);
  void add_job(const JobRecord& job) { jobs_.add({++jobs_seen_, job}); }

  // The track of a kernel thread in the pool of `mode`, named "worker 2" or the like.
  int track_of(int thread_id, std::string_view mode);

  // What ended within the `last` stretch, as Chrome's trace-event JSON. It works on a copy and
  // yields as it goes, because megabytes of text would be a stall of their own.
  Task<std::string> to_json(Loop& loop, std::deque<Stall> stalls, Duration last) const;

 private:
  struct Span {
    RouteId route;
    Instant from;
    Instant to;
  };

  struct NumberedJob {
    std::uint64_t number;
    JobRecord job;
  };

  struct Track {
    int number;
    std::string name;
  };

  class Writer;

  const RouteNames& names_;
  const Instant started_ = Clock::now();
  History<Span, 8192> loop_spans_;
  History<NumberedJob, 1024> jobs_;
  std::uint64_t jobs_seen_ = 0;
  std::map<int, Track> tracks_;                   // by kernel thread
  std::map<std::string_view, int> threads_seen_;  // by mode
};

}  // namespace looplab::monitor
