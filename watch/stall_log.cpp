#include "watch/stall_log.h"

#include <algorithm>
#include <utility>

#include "watch/timeline.h"

namespace looplab::watch {
namespace {

constexpr std::size_t kMostBlockers = 5;  // so that a pipe takes a line in one piece

}  // namespace

void StallLog::add(const LoopStall& stall, Instant now) {
  const std::scoped_lock lock{mutex_};
  const double waited_s = to_seconds(now - std::exchange(last_added_, now));
  allowance_ = std::min(allowance_ + kLinesPerSecond * waited_s, kBurst);

  StallEntry entry = entry_for(stall, kMostBlockers);
  const bool was_told = told_as_ongoing_.erase({entry.pid, entry.time}) > 0;
  if (!stall.is_final) told_as_ongoing_.emplace(entry.pid, entry.time);
  if (stall.is_startup && stall.has_ended && !was_told) return;
  if ((was_told || !stall.has_ended) && (write_(entry) || !stall.is_final)) return;
  hold(std::move(entry));
  if (allowance_ >= 1) write_held();
}

void StallLog::flush() {
  const std::scoped_lock lock{mutex_};
  write_held();
}

void StallLog::hold(StallEntry entry) {
  if (held_) {
    const std::uint64_t left_out = held_->left_out + 1;
    const double left_out_ms = held_->left_out_ms + std::min(held_->duration_ms, entry.duration_ms);
    if (held_->duration_ms >= entry.duration_ms) entry = std::move(*held_);
    entry.left_out = left_out;
    entry.left_out_ms = left_out_ms;
  }
  held_ = std::move(entry);
}

void StallLog::write_held() {
  if (!held_ || !write_(*held_)) return;
  held_.reset();
  --allowance_;
}

}  // namespace looplab::watch
