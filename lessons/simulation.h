#pragma once

#include "lessons/lesson.h"
#include "lessons/program.h"

namespace looplab::lessons {

struct PoolBusy : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A lesson that runs `program` on a real loop of its own, so play it on a thread that has none.
// A run throws a ProgramError after 5 s or once it is stopped, or PoolBusy if a read was queued by
// then. Runs after the first vary what Node varies, so they show which orders can happen, but not
// how often each does.
Lesson simulated(Program program);

}  // namespace looplab::lessons
