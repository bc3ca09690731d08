#pragma once

#include <functional>
#include <initializer_list>

#include "cli/flags.h"

namespace looplab::cli {

enum class ExitStatus {
  ok = 0,
  verdict_failed = 1,  // a broken budget, a dead server, a regression or a wrong guess
  unusable = 2,        // wrong usage, nothing was proved, or output could not be written
};

// Runs once the flags are parsed. An exception becomes its message and `ExitStatus::unusable`.
using Action = std::function<ExitStatus()>;

struct Command {
  const char* name;
  const char* summary;
  Action (*define)(Flags& flags);  // declares the flags and returns what to do with them
};

// Runs the command that the arguments name and returns the process's exit status.
int run(int argc, char** argv, std::initializer_list<Command> commands);

}  // namespace looplab::cli
