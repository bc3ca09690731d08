#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What was seen from inside a Node process. It holds names and places, and never source text.

namespace looplab::loadtests {

// A stretch in which nothing was answered.
struct Stall {
  double at_ms = 0;
  double length_ms = 0;
};

// A call, or the rest of a function, that kept the loop from turning.
struct Blocker {
  std::string function;
  std::string file;  // relative to where looplab ran
  std::uint64_t line = 0;
  std::uint64_t function_line = 0;
  std::string call;     // such as pbkdf2Sync
  std::string library;  // that `call` belongs to, such as node:crypto
  std::string kind;     // as watch/agents/node/kinds.cjs names them
  double blocked_ms = 0;
  std::uint64_t stalls = 0;
  std::vector<Stall> spans;  // where it was the main blocker, with close stalls joined
};

struct Blocking {
  bool has_stalls() const { return stalls > 0; }

  std::optional<std::vector<Blocker>> blockers;  // worst first; nothing unless Node was watched
  std::uint64_t stalls = 0;
  std::uint64_t processes = 0;  // that stalled
  double blocked_ms = 0;
  double longest_stall_ms = 0;
  double watched_ms = 0;
};

}  // namespace looplab::loadtests
