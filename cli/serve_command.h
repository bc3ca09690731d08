#pragma once

#include "cli/command.h"

namespace looplab {

cli::Action define_serve(cli::Flags& flags);

}  // namespace looplab
