#include "server/http/body.h"

#include <malloc.h>

namespace looplab::http {
namespace {

constexpr Duration kKeptFor = 500ms;
constexpr int kBlocksFreedPerTurn = 4;

}  // namespace

BodyStore::BodyStore(Loop& loop) : loop_{loop} {
  // Give each block a mapping of its own. Left to adapt, glibc would move them to its heap, and
  // later release hundreds of megabytes inside one unlucky free.
  mallopt(M_MMAP_THRESHOLD, kBlockSize / 2);
}

BodyStore::~BodyStore() { loop_.clear_timer(freeing_); }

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

void BodyStore::discard(std::vector<std::string>& blocks) {
  const Instant free_at = Clock::now() + kKeptFor;
  for (std::string& block : std::exchange(blocks, {})) {
    bytes_held_ -= block.size();
    if (block.capacity() >= kBlockSize) spare_.push_back({std::move(block), free_at});
  }
  free_stale_blocks();
}

void BodyStore::free_stale_blocks() {
  loop_.clear_timer(freeing_);
  const Instant now = Clock::now();
  for (int i = 0; i < kBlocksFreedPerTurn && !spare_.empty() && spare_.front().free_at <= now;
       ++i) {
    spare_.pop_front();
  }
  if (spare_.empty()) return;
  freeing_ = loop_.set_timeout(spare_.front().free_at - now, [this] { free_stale_blocks(); });
}

Body::Body(Body&& other) noexcept
    : store_{other.store_},
      blocks_{std::move(other.blocks_)},
      size_{std::exchange(other.size_, 0)} {}

void Body::append(std::string_view bytes) {
  size_ += bytes.size();
  store_->bytes_held_ += bytes.size();
  while (!bytes.empty()) {
    if (blocks_.empty()) {
      blocks_.emplace_back();  // the first block grows as needed, because most bodies are small
    } else if (blocks_.back().size() == BodyStore::kBlockSize) {
      blocks_.push_back(store_->take_block());
    }
    const std::string_view part = bytes.substr(0, BodyStore::kBlockSize - blocks_.back().size());
    blocks_.back() += part;
    bytes.remove_prefix(part.size());
  }
}

void Body::clear() {
  if (std::exchange(size_, 0) > 0) store_->discard(blocks_);
}

std::string Body::joined() const {
  std::string whole;
  whole.reserve(size_);
  for (const std::string& block : blocks_) whole += block;
  return whole;
}

}  // namespace looplab::http
