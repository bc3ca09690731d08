#pragma once

#include "cli/command.h"

namespace looplab::cli {

Action define_serve(Flags& flags);
Action define_demo(Flags& flags);
Action define_run(Flags& flags);
Action define_import(Flags& flags);
Action define_watch(Flags& flags);
Action define_compare(Flags& flags);
Action define_lesson(Flags& flags);

}  // namespace looplab::cli
