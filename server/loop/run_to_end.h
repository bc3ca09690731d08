#pragma once

#include <optional>

#include "server/loop/task.h"

namespace looplab {

// Runs the task that `start(loop)` returns on a new loop, and gives its result or its exception.
auto run_to_end(const auto& start) {
  Loop loop;
  std::optional<decltype(start(loop))> task;
  loop.run([&] { task.emplace(start(loop)); });
  return task.value().await_resume();
}

}  // namespace looplab
