#pragma once

#include <string_view>

#include "common/json.h"
#include "lessons/program.h"

namespace looplab::lessons {

// Throws a JsonError, or a ProgramError that starts with the path of the bad step.
Program parse_program(std::string_view json);
Program read_program(const boost::json::value& json);

}  // namespace looplab::lessons
