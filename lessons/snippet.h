#pragma once

#include <filesystem>

#include "lessons/lesson.h"

namespace looplab::lessons {

bool is_javascript(const std::filesystem::path& file);

// A lesson that runs the user's own file on the user's own Node, and may throw a SnippetError. Play
// it from the main thread, and never for a server's client.
Lesson from_snippet(const std::filesystem::path& file);

// For a page that is handed to others: takes the user's directories out of what `file` printed.
void hide_paths(Playback& playback, const std::filesystem::path& file);

}  // namespace looplab::lessons
