#include "watch/watched_process.h"

#include <algorithm>
#include <utility>

#include "watch/threads/processes.h"

namespace looplab::watch {
namespace {

using threads::Activity;

constexpr double kFirstExplainedMs = 250;
constexpr double kHistoryMs = 5000;  // for a stall whose first record is slow to come
constexpr int kIdleLooksBetweenChecks = 10;
constexpr std::uint64_t kLooksUntilSaturated = 40;
constexpr std::size_t kMostKept = 2000;

double now_ms() { return to_ms(Clock::now().time_since_epoch()); }

// A stall without end keeps every other item, and so stays evenly covered.
void trim(auto& items, double before_ms, const auto& time_of) {
  while (!items.empty() && std::invoke(time_of, items.front()) < before_ms) items.pop_front();
  if (items.size() <= kMostKept) return;
  for (std::size_t i = 1; 2 * i < items.size(); ++i) items[i] = std::move(items[2 * i]);
  items.resize((items.size() + 1) / 2);
}

}  // namespace

WatchedProcess::WatchedProcess(pid_t process, OnStall on_stall)
    : process_{process},
      on_stall_{std::move(on_stall)},
      reader_{process, process},
      throttled_ms_{threads::throttled_ms(process)} {}

void WatchedProcess::add(const StallRecord& stall) {
  // The agent's two threads may tell of one turn in either order.
  if (!stall.has_ended && stall.turn <= last_ended_turn_) return;
  const bool is_new = !ongoing_ || ongoing_->turn != stall.turn;
  if (is_new) next_explained_ms_ = kFirstExplainedMs;
  ongoing_ = stall;
  busy_looks_ = 0;
  if (stall.has_ended) {
    last_ended_turn_ = stall.turn;
    awaiting_samples_.push_back(*std::exchange(ongoing_, {}));
  } else if (stall.length_ms >= next_explained_ms_) {
    next_explained_ms_ = 2 * stall.length_ms;
    on_stall_(evidence_for(stall));
  }
}

void WatchedProcess::add(Capture capture) { captures_.push_back(std::move(capture)); }

void WatchedProcess::add(Profile profile) {
  std::ranges::move(profile.samples, std::back_inserter(samples_));
  for (; !awaiting_samples_.empty(); awaiting_samples_.pop_front()) {
    const StallRecord& stall = awaiting_samples_.front();
    if (stall.at_ms + stall.length_ms > profile.until_ms) break;
    on_stall_(evidence_for(stall));
  }
}

bool WatchedProcess::look() {
  // A loop that never rests and never stalls has no time to spare for this.
  if (++busy_looks_ > kLooksUntilSaturated && busy_looks_ % 2 == 0) return false;
  const auto commonest =
      std::ranges::max_element(times_polled_, {}, &std::pair<const int, int>::second);
  const int epoll = commonest == times_polled_.end() ? threads::ThreadReader::kUnknownDescriptor
                                                     : commonest->first;
  const threads::TimeSpent spent = reader_.look(epoll, true);
  forget_the_past();
  if (spent.main_cause() == threads::Cause::loop_free) {
    busy_looks_ = 0;
    // It may be the wrong descriptor that is commonest so far.
    return ++times_polled_[epoll] % kIdleLooksBetweenChecks == 0;
  }
  if (const std::optional<int> polled = ongoing_ ? std::nullopt : reader_.polled_descriptor())
    ++times_polled_[*polled];
  looks_.emplace_back(now_ms(), spent);
  return true;
}

void WatchedProcess::finish() {
  if (ongoing_) awaiting_samples_.push_back(*std::exchange(ongoing_, {}));
  for (const StallRecord& stall : std::exchange(awaiting_samples_, {}))
    on_stall_(evidence_for(stall));
}

Evidence WatchedProcess::evidence_for(const StallRecord& stall) {
  const auto is_within = [&](double at_ms) {
    return at_ms > stall.at_ms && at_ms <= stall.at_ms + stall.length_ms;
  };
  Evidence evidence{stall};
  std::ranges::copy_if(samples_, std::back_inserter(evidence.samples), is_within, &Sample::at_ms);
  std::ranges::copy_if(captures_, std::back_inserter(evidence.captures), is_within,
                       &Capture::at_ms);
  for (const auto& [at_ms, spent] : looks_) {
    if (is_within(at_ms)) evidence.time += spent;
  }
  const double seen_ms = evidence.time.total_ms();
  for (double& ms : evidence.time.ms) ms *= seen_ms > 0 ? stall.length_ms / seen_ms : 0;
  if (evidence.time[Activity::runnable] > 0) {
    const double throttled_ms = threads::throttled_ms(process_);
    separate_throttling(evidence.time, throttled_ms - throttled_ms_);
    if (stall.has_ended) throttled_ms_ = throttled_ms;
  }
  return evidence;
}

void WatchedProcess::forget_the_past() {
  double before_ms = now_ms() - kHistoryMs;
  // A process that is stopped tells of its stall only afterwards.
  if (!looks_.empty() && looks_.back().second.main_cause() == threads::Cause::waiting_for_cpu)
    before_ms = 0;
  if (ongoing_) before_ms = std::min(before_ms, ongoing_->at_ms);
  if (!awaiting_samples_.empty()) before_ms = std::min(before_ms, awaiting_samples_.front().at_ms);
  trim(samples_, before_ms, &Sample::at_ms);
  trim(captures_, before_ms, &Capture::at_ms);
  trim(looks_, before_ms, &std::pair<double, threads::TimeSpent>::first);
}

}  // namespace looplab::watch
