#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "watch/threads/activity.h"

// What watching a program from inside found.

namespace looplab::watch {

// A stretch in which nothing was answered.
struct Stall {
  double at_ms = 0;
  double length_ms = 0;
};

// A call, or the rest of a function, that kept the loop from turning.
struct Blocker {
  std::string function;
  std::string file;        // relative to where looplab ran
  std::uint64_t line = 0;  // 0 if it is not known
  std::uint64_t function_line = 0;
  std::string call;              // such as pbkdf2Sync
  std::string library;           // that `call` belongs to, such as node:crypto
  std::string request;           // that it ran for, such as "GET /orders/:id", if that is known
  std::string language;          // "python", or empty for Node
  std::string pool;              // whose threads it held, if it is a user of one
  std::string kind;              // as the runtime's table of advice has them
  bool file_is_missing = false;  // a source map names it, but it is not on this machine
  bool needs_source_map = false;
  double blocked_ms = 0;
  std::uint64_t stalls = 0;
  std::vector<Stall> spans;       // where it was the main blocker, with close stalls joined
  bool is_well_captured = false;  // enough to tell short pieces from a long one; not saved
  std::string source;             // of its line. It may hold secrets, and is never saved
};

// The same for each stall that one call, one function's own code, or one package caused in one
// request.
std::string identity_of(const Blocker& blocker);

struct Blocking {
  bool has_stalls() const { return stalls > 0; }

  std::optional<std::vector<Blocker>> blockers;  // worst first; nothing unless it was watched
  std::uint64_t stalls = 0;
  std::uint64_t processes = 0;  // that stalled
  double blocked_ms = 0;
  double waiting_for_cpu_ms = 0;  // the part of that in stalls that no line is to blame for
  double longest_stall_ms = 0;
  double watched_ms = 0;
  std::optional<threads::Cause> stall_cause;  // of most of the time
};

struct Pool {
  std::string name;  // such as "libuv" or "anyio"
  std::uint64_t threads = 0;
  double full_ms = 0;  // while jobs had to queue
};

struct PoolUse {
  std::vector<Pool> pools;
  std::vector<Blocker>
      users;  // worst first. Their `blocked_ms` is the time that they held a thread
};

// One stall, as the log and the timeline tell it.
struct StallEntry {
  std::string time;  // when it began, by RFC 3339
  double at_ms = 0;  // the same, from the start of the watching; only in the timeline
  std::uint64_t pid = 0;
  double duration_ms = 0;
  bool is_ongoing = false;
  bool is_startup = false;
  std::optional<threads::Cause> cause;
  std::optional<std::string> request;
  std::vector<Blocker> blockers;
  std::uint64_t left_out = 0;  // shorter stalls, that a flood left without a line of their own
  double left_out_ms = 0;
};

// Why a quiet record would prove nothing.
struct Gap {
  enum class Kind { not_installed, unwatched, lost_records, agent_stopped, crashed, second_loop };

  bool operator==(const Gap&) const = default;

  Kind kind;
  std::string detail;  // a program's name, or the cause
  std::uint64_t process = 0;
  int status = 0;  // of a crash
  double at_ms = 0;
};

}  // namespace looplab::watch
