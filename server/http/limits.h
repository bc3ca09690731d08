#pragma once

#include <algorithm>
#include <cstddef>

#include "common/clock.h"

namespace looplab::http {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;

// What one client, or all of them together, may take. Each is a flag of `looplab serve`.
struct Limits {
  // Never taken by a request that waits, so that there is always room for a health check.
  std::size_t spare_connections() const {
    return std::clamp<std::size_t>(max_connections / 4, 1, 128);
  }

  std::size_t max_head = 64 * kKiB;
  Duration head_timeout = 10s;
  std::size_t max_body = 256 * kMiB;
  Duration body_timeout = 30s;  // of silence, and for a client that does not take its reply
  std::size_t max_bodies = 1024 * kMiB;
  std::size_t max_unsent = 64 * kMiB;
  std::size_t max_connections = 10'000;
  Duration idle_timeout = 60s;
};

}  // namespace looplab::http
