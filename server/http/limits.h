#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "common/clock.h"

namespace looplab::http {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kGiB = 1024 * kMiB;

template <class T>
struct Limit {
  T value;
  std::string_view name;  // for refusals: whatever the server's operator knows it by
};

// What one client, or all of them together, may take.
struct Limits {
  // Never taken by a request that waits, so that there is always room for a health check.
  std::size_t spare_connections() const {
    return std::clamp<std::size_t>(max_connections.value / 4, 1, 128);
  }

  Limit<std::size_t> max_head{64 * kKiB, "max_head"};
  Limit<Duration> head_timeout{10s, "head_timeout"};
  Limit<std::size_t> max_body{256 * kMiB, "max_body"};
  Limit<std::size_t> max_stream{16 * kGiB, "max_stream"};  // a body that is read in pieces
  Limit<Duration> body_timeout{30s, "body_timeout"};       // without progress, in a body or a reply
  Limit<std::size_t> max_bodies{kGiB, "max_bodies"};
  Limit<std::size_t> max_unsent{64 * kMiB, "max_unsent"};
  Limit<std::size_t> max_connections{10'000, "max_connections"};
  Limit<Duration> idle_timeout{60s, "idle_timeout"};
};

}  // namespace looplab::http
