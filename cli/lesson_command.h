#pragma once

#include "cli/command.h"

namespace looplab::lessons {

cli::Action define_lesson(cli::Flags& flags);

}  // namespace looplab::lessons
