#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lessons/lesson.h"

// The files of this directory are built into the program. These put them together.

namespace looplab::dashboard {

std::optional<std::string_view> file_named(std::string_view name);

// The page at "/". `mode_choices` is HTML, and `jobs` is how many its button sends.
std::string live_page(std::string_view mode_choices, std::size_t jobs);

// The lesson card alone, in one file that needs no server.
std::string handout(const lessons::Lesson& lesson, const lessons::Playback& playback);

}  // namespace looplab::dashboard
