#include "loadtests/measure/sample_log.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kFoldedAtOnce = 1024;  // few enough not to make the next probe late

// To the microsecond, as the result file has them, so that all reports agree.
double as_saved(Duration time) {
  return to_ms(std::chrono::round<std::chrono::microseconds>(time));
}

}  // namespace

std::size_t SampleLog::begin(Instant due, Instant now) {
  const std::size_t index = folded_.sent + recent_.size();
  recent_.push_back({.at_ms = as_saved(due - origin_), .late_ms = as_saved(now - due)});
  unanswered_[index] = now;
  waiting_since_ = unanswered_.begin()->second;
  return index;
}

void SampleLog::end(std::size_t index, Instant due, const Reply& reply) {
  Sample& sample = recent_[index - folded_.sent];
  sample.latency_ms = as_saved(reply.ended - due);
  sample.status = reply.status;
  sample.error = reply.failure;
  if (reply.waited_to_connect) ++folded_.on_new_connections;
  unanswered_.erase(index);
  waiting_since_ = unanswered_.empty() ? Instant::max() : unanswered_.begin()->second;

  const std::size_t answered =
      unanswered_.empty() ? recent_.size() : unanswered_.begin()->first - folded_.sent;
  if (answered <= most_kept_) return;
  fold(count_to_fold(), stretch_);
  if (folded_.samples.size() <= most_kept_) return;
  keep_worst_of_each(folded_.samples, 2);
  stretch_ *= 2;
}

// Up to a moment at which no probe was waiting or failing, so that no stall or outage is cut in
// two.
std::size_t SampleLog::count_to_fold() const {
  const std::size_t least = std::max(kFoldedAtOnce, stretch_);
  double answered_ms = 0;
  for (std::size_t i = 0; i < most_kept_; ++i) {
    const Sample& sample = recent_[i];
    if (i >= least && !sample.failed() && answered_ms <= sample.at_ms + sample.late_ms) return i;
    answered_ms = std::max(answered_ms, sample.at_ms + sample.latency_ms);
  }
  return std::min(least, most_kept_);
}

void SampleLog::fold(std::size_t count, std::size_t stretch) {
  const auto last = recent_.begin() + static_cast<std::ptrdiff_t>(count);
  std::vector<Sample> samples{recent_.begin(), last};
  recent_.erase(recent_.begin(), last);
  count_samples(folded_, samples);
  std::ranges::copy(find_stalls(samples), std::back_inserter(folded_.stalls));
  keep_worst_of_each(samples, stretch);
  folded_.samples.insert(folded_.samples.end(), samples.begin(), samples.end());
}

// The last stay as they are, since they tell how the server ended.
ProbeFigures SampleLog::figures() {
  fold(recent_.size(), 1);
  work_out_percentiles(folded_);
  return std::move(folded_);
}

}  // namespace looplab::loadtests
