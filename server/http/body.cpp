#include "server/http/body.h"

#include <new>
#include <utility>

namespace looplab::http {
namespace {

constexpr Duration kKeptFor = 500ms;
constexpr int kBlocksFreedPerTurn = 4;

}  // namespace

std::string BodyStore::take_block() {
  std::string block;
  if (!spare_.empty()) {
    block.swap(spare_.back().block);
    block.clear();
    spare_.pop_back();
  }
  block.reserve(kBlockSize);
  return block;
}

void BodyStore::keep_for_reuse(std::span<std::string> blocks) noexcept {
  const Instant free_at = Clock::now() + kKeptFor;
  try {
    for (std::string& block : blocks) spare_.push_back({std::move(block), free_at});
  } catch (const std::bad_alloc&) {
    // With so little memory, the rest are better freed at once.
  }
}

void BodyStore::make_room_for(std::size_t bytes) noexcept {
  bytes_held_ += bytes;
  if (!spare_.empty() && bytes_held_ + spare_.size() * kBlockSize > max_bytes_) spare_.pop_front();
}

bool BodyStore::free_stale_blocks() noexcept {
  const Instant now = Clock::now();
  for (int freed = 0; !spare_.empty() && spare_.front().free_at <= now; ++freed) {
    if (freed == kBlocksFreedPerTurn) return false;
    spare_.pop_front();
  }
  return true;
}

Body::Body(Body&& other) noexcept
    : store_{other.store_},
      blocks_{std::move(other.blocks_)},
      size_{std::exchange(other.size_, 0)} {}

void Body::append(std::string_view bytes) try {
  while (!bytes.empty()) {
    if (blocks_.empty()) {
      blocks_.emplace_back();  // the first block grows as needed, because most bodies are small
    } else if (blocks_.back().size() == BodyStore::kBlockSize) {
      blocks_.push_back(store_->take_block());
    }
    const std::string_view part = bytes.substr(0, BodyStore::kBlockSize - blocks_.back().size());
    blocks_.back() += part;
    size_ += part.size();
    store_->make_room_for(part.size());
    bytes.remove_prefix(part.size());
  }
} catch (const std::bad_alloc&) {
  // Free it all at once, even if that makes a long turn, or the next request would fail too.
  clear();
  store_->spare_.clear();
  throw;
}

void Body::clear() noexcept {
  if (blocks_.empty()) return;
  store_->bytes_held_ -= std::exchange(size_, 0);
  // The first block did not come from the store, and keeping it would make the store grow.
  store_->keep_for_reuse(std::span{blocks_}.subspan(1));
  std::exchange(blocks_, {});
}

std::string Body::joined() const {
  std::string whole;
  whole.reserve(size_);
  for (const std::string& block : blocks_) whole += block;
  return whole;
}

}  // namespace looplab::http
