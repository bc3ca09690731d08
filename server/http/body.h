#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/limits.h"

namespace looplab::http {

// The memory behind every request body. Giving 256 MiB back to the kernel in one go would stall
// the loop, and faulting it in again is most of an upload's cost. So a body's blocks are kept for
// a moment to be reused, and then freed a few at a time.
class BodyStore {
 public:
  static constexpr std::size_t kBlockSize = 256 * kKiB;

  // Spare blocks are kept only while they fit within `max_bytes` beside the bodies.
  explicit BodyStore(std::size_t max_bytes) : max_bytes_{max_bytes} {}
  BodyStore(const BodyStore&) = delete;
  BodyStore& operator=(const BodyStore&) = delete;

  std::size_t bytes_held() const { return bytes_held_; }

  // Call it now and then. Returns false if more are due than it could free in a short turn.
  bool free_stale_blocks() noexcept;

 private:
  friend class Body;

  struct Spare {
    std::string block;
    Instant free_at;
  };

  std::string take_block();
  void keep_for_reuse(std::span<std::string> blocks) noexcept;
  void make_room_for(std::size_t bytes) noexcept;  // counts them, and may free a spare block

  const std::size_t max_bytes_;
  std::size_t bytes_held_ = 0;
  std::deque<Spare> spare_;  // oldest first
};

// A request body as a row of blocks, so that growing never copies it. Every block but the last
// is full, however the network cut the bytes up. It lives and dies on the loop's thread.
class Body {
 public:
  explicit Body(BodyStore& store) : store_{&store} {}
  Body(Body&& other) noexcept;
  ~Body() { clear(); }

  void append(std::string_view bytes);  // if memory runs out, it throws and the body is empty
  void clear() noexcept;

  std::size_t size() const { return size_; }
  std::span<const std::string> blocks() const { return blocks_; }
  std::string joined() const;  // a copy: for small bodies, or off the loop

 private:
  BodyStore* store_;
  std::vector<std::string> blocks_;
  std::size_t size_ = 0;
};

}  // namespace looplab::http
