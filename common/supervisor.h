#pragma once

#include <sys/types.h>

#include "common/clock.h"

namespace looplab {

// The body of a forked process that stands between `parent` and a program, so that nothing the
// program starts can be left behind: not by `npm start`, by a daemon, or by a kill of the parent.
//
// On SIGTERM, the parent's death or the program's failure, it sends SIGTERM to all of them, and
// SIGKILL after `grace`, or sooner after a failure. It exits when none is left, with the program's
// status as a shell gives it.
[[noreturn]] void supervise(pid_t parent, char* const* argv, char* const* environment,
                            Duration grace);

}  // namespace looplab
