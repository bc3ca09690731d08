#pragma once

#include "watch/blocking.h"
#include "loadtests/results/json_fields.h"

// The result file and the watcher's log both hold blockers.

namespace looplab::loadtests {

void saved_as_pair(const Stall& stall);

void fields(auto& io, Is<Blocker> auto& blocker) {
  io.required("function", blocker.function);
  io.required("file", blocker.file);
  io.required("line", blocker.line);
  io.optional("call", blocker.call);
  io.sparse("library", blocker.library);
  io.sparse("kind", blocker.kind);
  io.sparse("function_line", blocker.function_line);
  io.required("blocked_ms", blocker.blocked_ms);
  io.optional("stalls", blocker.stalls);
  io.sparse("spans", blocker.spans);
}

inline bool is_blank(const Blocking& blocking) { return !blocking.blockers; }

void fields(auto& io, Is<Blocking> auto& blocking) {
  io.sparse("blockers", blocking.blockers);
  io.sparse("stalls", blocking.stalls);
  io.sparse("processes", blocking.processes);
  io.sparse("blocked_ms", blocking.blocked_ms);
  io.sparse("longest_stall_ms", blocking.longest_stall_ms);
  io.sparse("watched_ms", blocking.watched_ms);
}

}  // namespace looplab::loadtests
