#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>

#include "lessons/event.h"

namespace looplab::lessons {

// The file did not run to a proper end.
struct SnippetError : std::runtime_error {
  SnippetError(const std::string& message, Events before)
      : std::runtime_error{message}, printed{std::move(before)} {}

  Events printed;
};

enum class Nudge { none, fast, slow };  // the machine that lessons/nudge.cjs imitates

struct Trace {
  Events events;
  std::string output;
};

// Runs a file once on the user's Node, with lessons/tracer.cjs noting where each line came from.
Trace run_traced(const std::filesystem::path& file, Nudge nudge);

// What it prints without the tracer, whose delay decides some races. Nothing if it fails.
std::optional<std::string> run_untraced(const std::filesystem::path& file, Nudge nudge);

}  // namespace looplab::lessons
