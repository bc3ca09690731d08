#pragma once

#include <map>
#include <string>

#include "lessons/program.h"

namespace looplab::lessons {

// A program as the file that Node would run.
struct JavaScript {
  std::string text;
  std::map<const Step*, int> line_of_log;  // counted from 1
};

JavaScript to_javascript(const Program& program);

}  // namespace looplab::lessons
