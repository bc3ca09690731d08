#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lessons/lesson.h"

// The built-in lessons. Their text is in lessons.json.

namespace looplab::lessons {

std::span<const Lesson> built_in_lessons();
const Lesson* find_built_in(std::string_view name);
std::string built_in_names();  // with "random"

}  // namespace looplab::lessons
