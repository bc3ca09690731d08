#pragma once

#include <stdexcept>

// Ctrl-C for a command that has something to finish first, such as saving what it has measured.

namespace looplab {

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error{"it was interrupted"} {}
};

// From now on the first SIGINT, SIGTERM or SIGHUP is only noted. A second has its usual effect.
void defer_interrupts();

bool was_interrupted();

// Ends the process as the noted signal would have, so that a calling script stops too.
void end_if_interrupted();

}  // namespace looplab
