#pragma once

#include <filesystem>
#include <stdexcept>

#include "lessons/lesson.h"

namespace looplab::lessons {

// The file did not run to a proper end.
struct SnippetError : std::runtime_error {
  SnippetError(const std::string& message, Events before)
      : std::runtime_error{message}, printed{std::move(before)} {}

  Events printed;
};

bool is_javascript(const std::filesystem::path& file);

// A lesson that runs the user's own file on the user's own Node, with lessons/tracer.cjs
// noting where each line came from. Play it from the main thread, and never for a server's client.
Lesson from_snippet(const std::filesystem::path& file);

}  // namespace looplab::lessons
