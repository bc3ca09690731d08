#pragma once

#include <boost/intrusive/list.hpp>

#include <atomic>
#include <map>
#include <string>
#include <string_view>

#include "server/loop/task.h"
#include "server/monitor/history.h"
#include "server/monitor/stall.h"

namespace looplab::monitor {

// How far a job has come. Its atomics are set by whichever thread takes its first step.
struct JobProgress
    : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  const Instant accepted = Clock::now();
  std::atomic<Instant> started = Instant::max();
  std::atomic<int> thread = 0;

  // Set by Trace::follow.
  std::uint64_t number = 0;
  RouteId route{};
  std::string_view pool;
};

// The recent past of the loop and of each thread that ran a job.
class Trace {
 public:
  // A track is a thread id to a viewer, and Perfetto takes 0 to mean the first thread.
  static constexpr int kLoopTrack = 1;
  static constexpr int kStallTrack = 2;

  explicit Trace(const RouteNames& names) : names_{names} {}

  void add_loop_time(RouteId route, Instant from, Instant to);

  // Shows `job` as queued or running, until it is destroyed. `pool` names its threads, if any.
  void follow(JobProgress& job, RouteId route, std::string_view pool) noexcept;
  void add_job(const JobProgress& job, const char* outcome, Instant stopped, Instant handed_back);

  // What went on within the `last` stretch, as Chrome's trace-event JSON. It works on a copy and
  // yields as it goes, because megabytes of text would be a stall of their own.
  Task<std::string> to_json(Loop& loop, std::deque<Stall> stalls, Duration last);

 private:
  static constexpr std::size_t kJobsKept = 1024;

  struct Span {
    RouteId route;
    Instant from;
    Instant to;
  };

  // The life of one job: it waits, it runs, and its result is handed back to the loop.
  struct JobRecord {
    std::uint64_t number;
    RouteId route;
    const char* outcome;
    int track;
    Instant accepted;
    Instant started;
    Instant stopped;
    Instant handed_back;
  };

  struct Track {
    int number;
    std::string name;
  };

  class Writer;

  JobRecord record_of(const JobProgress& job, const char* outcome, Instant stopped,
                      Instant handed_back);
  int track_of(const JobProgress& job);  // of its thread, named "worker 2" or the like

  const RouteNames& names_;
  const Instant started_ = Clock::now();
  History<Span, 8192> loop_spans_;
  History<JobRecord, kJobsKept> jobs_;
  boost::intrusive::list<JobProgress, boost::intrusive::constant_time_size<false>> unfinished_;
  std::uint64_t jobs_seen_ = 0;
  std::map<int, Track> tracks_;                   // by kernel thread
  std::map<std::string_view, int> threads_seen_;  // by pool
};

}  // namespace looplab::monitor
