#include "watch/watched_process.h"

#include <algorithm>
#include <utility>

#include "watch/threads/processes.h"

namespace looplab::watch {
namespace {

using threads::Activity;

// What is known of a stall is told this often, so that a kill loses less than a second.
constexpr double kLongestSilenceMs = 800;
constexpr std::size_t kMostForOngoing = 64;  // samples or captures, as it is explained each time
constexpr double kSilenceOfAStallMs = 250;
constexpr double kHistoryMs = 5000;  // for a stall whose first record is slow to come
constexpr int kIdleLooksBetweenChecks = 10;
constexpr std::uint64_t kLooksUntilSaturated = 40;
constexpr std::size_t kMostOfEachRecord = 2000;

double now_ms() { return to_ms(Clock::now()); }

double end_of(const StallRecord& stall) { return stall.at_ms + stall.length_ms; }

// A stall without end keeps every other item, and so stays evenly covered.
void trim(auto& items, double before_ms, const auto& time_of) {
  while (!items.empty() && std::invoke(time_of, items.front()) < before_ms) items.pop_front();
  if (items.size() <= kMostOfEachRecord) return;
  for (std::size_t i = 1; 2 * i < items.size(); ++i) items[i] = std::move(items[2 * i]);
  items.resize((items.size() + 1) / 2);
}

// Those within a stall, or an even choice of them that ends with the latest.
template <class Item>
std::vector<Item> during(const StallRecord& stall, const std::deque<Item>& items, bool wants_all) {
  const auto first = std::ranges::upper_bound(items, stall.at_ms, {}, &Item::at_ms);
  const auto last = std::ranges::upper_bound(items, end_of(stall), {}, &Item::at_ms);
  const auto count = static_cast<std::size_t>(std::max(last - first, std::ptrdiff_t{}));
  const std::size_t stride = wants_all ? 1 : count / kMostForOngoing + 1;
  std::vector<Item> chosen;
  for (std::size_t i = (count - 1) % stride; i < count; i += stride) chosen.push_back(first[i]);
  return chosen;
}

}  // namespace

WatchedProcess::WatchedProcess(pid_t process, bool has_gil, OnStall on_stall)
    : process_{process},
      has_gil_{has_gil},
      on_stall_{std::move(on_stall)},
      reader_{std::in_place, process, process},
      throttled_ms_{threads::throttled_ms(process)} {}

void WatchedProcess::add(StallRecord stall) {
  stall.turn = std::max(stall.turn, silent_turn_);
  // The agent's two threads may tell of one turn in either order.
  if (!stall.has_ended && stall.turn <= last_ended_turn_) return;
  if (ongoing_ && ongoing_->turn != stall.turn) give_up_on_ongoing();
  if (!ongoing_) next_explained_ms_ = kLongestSilenceMs;
  ongoing_ = stall;
  busy_looks_ = 0;
  if (stall.has_ended) {
    last_ended_turn_ = stall.turn;
    awaiting_samples_.push_back(*std::exchange(ongoing_, {}));
  } else if (stall.length_ms >= next_explained_ms_) {
    next_explained_ms_ = stall.length_ms + kLongestSilenceMs;
    tell(stall, false);
  }
}

// A thread that waited for a core as it polled has, by its own account, only been idle.
void WatchedProcess::give_up_on_ongoing() {
  StallRecord stall = *std::exchange(ongoing_, {});
  stall.has_ended = true;
  if (stall.length_ms >= kLongestSilenceMs) tell(stall, true);
}

void WatchedProcess::add(const Owners& owners) {
  const auto capture = std::ranges::lower_bound(captures_, owners.capture_ms, {}, &Capture::at_ms);
  if (capture != captures_.end() && capture->at_ms == owners.capture_ms)
    capture->request = requests_.shared_name(owners.requests);
}

void WatchedProcess::add(Capture capture) {
  capture.request = requests_.shared_name(capture.owners);
  const auto place = std::ranges::upper_bound(captures_, capture.at_ms, {}, &Capture::at_ms);
  captures_.insert(place, std::move(capture));
}

void WatchedProcess::add(LoopThread loop) {
  reader_.reset();
  if (loop.thread != 0) reader_.emplace(process_, loop.thread);
  times_polled_.clear();
}

// The loop needs the GIL too, so it has been stalled for as long as the agent has been silent.
void WatchedProcess::note_silence() {
  const double since_ms = unanswered_since_ms_.value_or(now_ms());
  unanswered_since_ms_ = since_ms;
  if (now_ms() - since_ms < kSilenceOfAStallMs) return;
  if (!ongoing_) silent_turn_ = since_ms;
  StallRecord stall = ongoing_.value_or(StallRecord{since_ms, since_ms});
  stall.length_ms = now_ms() - stall.at_ms;
  add(stall);
}

void WatchedProcess::add(Profile profile) {
  for (Sample& sample : profile.samples) {  // which are not always in order
    const auto place = std::ranges::upper_bound(samples_, sample.at_ms, {}, &Sample::at_ms);
    samples_.insert(place, std::move(sample));
  }
  for (; !awaiting_samples_.empty(); awaiting_samples_.pop_front()) {
    const StallRecord& stall = awaiting_samples_.front();
    if (end_of(stall) > profile.until_ms) break;
    tell(stall, true);
  }
}

bool WatchedProcess::look() {
  // No samples come while the next stall is in native code, and that one may never end.
  const bool has_all_samples = has_gil_ || (ongoing_ && ongoing_->length_ms > kLongestSilenceMs);
  while (has_all_samples && !awaiting_samples_.empty()) {
    tell(awaiting_samples_.front(), true);
    awaiting_samples_.pop_front();
  }
  if (!reader_) return false;
  // A loop that never rests and never stalls has no time to spare for this.
  if (++busy_looks_ > kLooksUntilSaturated && busy_looks_ % 2 == 0) return false;
  const auto commonest =
      std::ranges::max_element(times_polled_, {}, &std::pair<const int, int>::second);
  const int epoll = commonest == times_polled_.end() ? threads::ThreadReader::kUnknownDescriptor
                                                     : commonest->first;
  const std::uint64_t sleeps_before = reader_->sleeps();
  threads::TimeSpent spent = reader_->look(epoll, true);
  forget_the_past();
  if (spent.main_cause() == threads::Cause::loop_free) {
    busy_looks_ = 0;
    heard();
    if (ongoing_ && now_ms() - end_of(*ongoing_) > kHistoryMs) give_up_on_ongoing();
    // It may be the wrong descriptor that is commonest so far.
    return ++times_polled_[epoll] % kIdleLooksBetweenChecks == 0;
  }
  if (const std::optional<int> polled = ongoing_ ? std::nullopt : reader_->polled_descriptor())
    ++times_polled_[*polled];
  // A thread that waits for the GIL wakes every 5 ms to ask for it. For any other lock it sleeps
  // on.
  const bool is_on_lock = spent[Activity::lock] + spent[Activity::other_call] > 0;
  looks_.push_back({now_ms(), spent, is_on_lock && reader_->sleeps() > sleeps_before + 1});
  if (has_gil_) note_silence();
  return true;
}

void WatchedProcess::finish() {
  if (ongoing_) awaiting_samples_.push_back(*std::exchange(ongoing_, {}));
  for (const StallRecord& stall : std::exchange(awaiting_samples_, {})) tell(stall, true);
}

void WatchedProcess::tell(const StallRecord& stall, bool is_final) {
  Evidence evidence{stall, during(stall, samples_, is_final), during(stall, captures_, is_final)};
  evidence.is_final = is_final;
  for (const auto& [at_ms, spent, is_contended] : looks_) {
    if (at_ms <= stall.at_ms || at_ms > end_of(stall)) continue;
    evidence.time += spent;
    if (is_contended) evidence.contended_ms += spent.total_ms();
  }
  const double seen_ms = evidence.time.total_ms();
  const double scale = seen_ms > 0 ? stall.length_ms / seen_ms : 0;
  for (double& ms : evidence.time.ms) ms *= scale;
  evidence.contended_ms *= scale;
  if (evidence.time[Activity::runnable] > 0) {
    const double throttled_ms = threads::throttled_ms(process_);
    separate_throttling(evidence.time, throttled_ms - throttled_ms_);
    if (stall.has_ended) throttled_ms_ = throttled_ms;
  }
  on_stall_(std::move(evidence));
}

void WatchedProcess::forget_the_past() {
  double before_ms = now_ms() - kHistoryMs;
  // A process that is stopped tells of its stall only afterwards.
  if (!looks_.empty() && looks_.back().spent.main_cause() == threads::Cause::waiting_for_cpu)
    before_ms = 0;
  if (ongoing_) before_ms = std::min(before_ms, ongoing_->at_ms);
  if (!awaiting_samples_.empty()) before_ms = std::min(before_ms, awaiting_samples_.front().at_ms);
  trim(samples_, before_ms, &Sample::at_ms);
  trim(captures_, before_ms, &Capture::at_ms);
  trim(looks_, before_ms, &Look::at_ms);
}

}  // namespace looplab::watch
