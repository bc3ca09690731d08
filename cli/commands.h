#pragma once

#include "cli/command.h"

namespace looplab::loadtests {

cli::Action define_demo(cli::Flags& flags);
cli::Action define_run(cli::Flags& flags);
cli::Action define_compare(cli::Flags& flags);

}  // namespace looplab::loadtests
