#include "loadtests/load/schedule.h"

#include <cmath>

namespace looplab::loadtests {
namespace {

// Above 500 a second, requests fall due in groups. Waking for each would double their cost.
constexpr Duration kShortestPeriod = 2ms;
constexpr double kRoundingError = 1e-6;

}  // namespace

Schedule::Schedule(Loop& loop, double rate, Instant start, Duration duration)
    : rate_{rate},
      start_{start},
      end_{start + duration},
      period_{rate > 0 ? std::max(from_seconds(1 / rate), kShortestPeriod) : duration},
      total_{static_cast<std::uint64_t>(std::ceil(rate * to_seconds(duration) - kRoundingError))} {
  const std::uint64_t ticks = rate > 0 ? tick_of(total_ - 1) + 1 : 1;
  const auto due_time = [this](std::uint64_t tick) -> Instant { return start_ + period_ * tick; };
  ticker_.emplace(loop, ticks, due_time, [this](Instant due) { on_tick(due); });
}

std::uint64_t Schedule::tick_of(std::uint64_t request) const {
  if (period_ > kShortestPeriod) return request;
  return static_cast<std::uint64_t>(static_cast<double>(request) / (rate_ * to_seconds(period_)));
}

void Schedule::on_tick(Instant due) {
  lateness_.add(Clock::now() - due);
  const std::uint64_t before = fallen_due_;
  if (rate_ == 0) fallen_due_ = UINT64_MAX;
  while (fallen_due_ < total_ && due_time_of(fallen_due_) <= due) ++fallen_due_;
  for (auto fresh = fallen_due_ - before; fresh > 0 && !waiting_.empty(); --fresh) {
    waiting_.front()->resolve();
    waiting_.pop_front();
  }
}

Task<std::optional<Instant>> Schedule::next() {
  while (!has_ended_ && handed_out_ == fallen_due_) {
    Promise turn;
    waiting_.push_back(&turn);
    co_await turn;
  }
  const Instant now = Clock::now();
  if (has_ended_ || (rate_ == 0 && now >= end_)) co_return std::nullopt;
  co_return rate_ == 0 ? now : due_time_of(handed_out_++);
}

void Schedule::end() {
  has_ended_ = true;
  ticker_.reset();
  for (Promise* turn : std::exchange(waiting_, {})) turn->resolve();
}

void Schedule::for_each_unsent(const std::function<void(Instant due)>& visit) const {
  for (std::uint64_t request = handed_out_; request < std::min(fallen_due_, total_); ++request) {
    visit(due_time_of(request));
  }
}

}  // namespace looplab::loadtests
