#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

// What a loop's thread spends its time on, as the kernel tells it.

namespace looplab::threads {

enum class Cause { computing, blocking_call, waiting_for_cpu, loop_free };
inline constexpr std::string_view kCauseNames[] = {"computing", "blocking_call", "waiting_for_cpu",
                                                   "loop_free"};

enum class Activity {
  computing,
  // Blocking calls
  sleep,
  lock,
  child,
  socket,
  pipe,
  socket_or_pipe,
  file,
  other_call,
  // Waiting for a CPU
  runnable,
  throttled,
  stopped,
  // The loop is free
  turning,
};
inline constexpr std::string_view kActivityNames[] = {
    "computing", "sleep",      "lock",     "child",     "socket",  "pipe",   "socket_or_pipe",
    "file",      "other_call", "runnable", "throttled", "stopped", "turning"};

Cause cause_of(Activity activity);

// Milliseconds by activity.
struct TimeSpent {
  double& operator[](Activity activity) { return ms[static_cast<std::size_t>(activity)]; }
  TimeSpent& operator+=(const TimeSpent& other);
  bool operator==(const TimeSpent&) const = default;

  double total_ms() const;
  double ms_on(Cause cause) const;
  std::optional<Cause> main_cause() const;  // nothing if no time was seen
  Activity main_activity(Cause cause) const;

  std::array<double, std::size(kActivityNames)> ms{};
};

// Why a server's loop cannot be seen.
enum class Obstacle { none, remote, unreadable, no_event_loop, not_reached };
inline constexpr std::string_view kObstacleNames[] = {"", "remote", "unreadable", "no_event_loop",
                                                      "not_reached"};

// What a server's loops were doing while a client waited.
struct LoopSamples {
  LoopSamples& operator+=(const LoopSamples& other);
  bool operator==(const LoopSamples&) const = default;

  TimeSpent time;
  std::string program;  // whose loop took most of that time, such as "node"
  Obstacle obstacle = Obstacle::none;
};

}  // namespace looplab::threads
