#pragma once

#include <cstdint>
#include <string>

#include "common/usable_cores.h"
#include "server/http/limits.h"

namespace looplab::cli {

struct ServeOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8080;
  std::size_t workers = usable_cores();
  std::size_t max_waiting = 256;
  std::size_t max_json_depth = 1024;
  std::size_t max_lessons = 4;
  http::Limits limits;
  Duration stall_threshold = 20ms;
  Duration grace = 10s;
  bool without_monitor = false;
};

// Wires the server together, and serves until a signal has shut it down.
void serve(const ServeOptions& options);

}  // namespace looplab::cli
