#include "server/http/body.h"

#include <malloc.h>

namespace looplab::http {
namespace {

constexpr Duration kKeptFor = 200ms;
constexpr std::size_t kBlocksFreedPerTurn = 4;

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
    block.swap(spare_.back());
    block.clear();
    spare_.pop_back();
  }
  block.reserve(kBlockSize);
  return block;
}

void BodyStore::discard(std::vector<std::string>& blocks) {
  const bool is_freeing = !spare_.empty();
  for (std::string& block : blocks) {
    bytes_held_ -= block.size();
    if (block.capacity() >= kBlockSize) spare_.push_back(std::move(block));
  }
  blocks = std::vector<std::string>{};
  if (!is_freeing && !spare_.empty()) free_after(kKeptFor);
}

void BodyStore::free_after(Duration delay) {
  loop_.clear_timer(freeing_);
  freeing_ = loop_.set_timeout(delay, [this] {
    spare_.resize(spare_.size() - std::min(spare_.size(), kBlocksFreedPerTurn));
    if (!spare_.empty()) free_after(1ms);
  });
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
