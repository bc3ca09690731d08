#include "cli/stall_metrics.h"

#include "server/monitor/prometheus.h"

namespace looplab::cli {

// Prometheus sees no increase in a series that first appears above zero.
StallMetrics::StallMetrics() {
  for (const std::string_view cause : threads::kCauseNames) {
    if (cause != "loop_free") totals_of(cause, "");
  }
}

StallMetrics::Totals& StallMetrics::totals_of(std::string_view cause, const std::string& request) {
  return totals_[monitor::label("cause", cause) + ',' +
                 monitor::label("request", requests_.admit(request))];
}

void StallMetrics::add(const watch::LoopStall& stall) {
  const std::scoped_lock lock{mutex_};
  ongoing_ms_.erase(stall.process);
  if (!stall.is_final) ongoing_ms_[stall.process] = stall.length_ms;
  if (!stall.is_final || stall.is_startup) return;

  const std::optional<threads::Cause> known = stall.time.main_cause();
  const std::string_view cause = known ? threads::kCauseNames[static_cast<int>(*known)] : "";
  // One turn may serve several requests, and each has its own share.
  double rest_ms = stall.length_ms;
  for (const watch::Blocker& blocker : stall.blockers) {
    const double ms = blocker.request.empty() ? 0 : std::min(blocker.blocked_ms, rest_ms);
    if (ms > 0) totals_of(cause, blocker.request).blocked_ms += ms;
    rest_ms -= ms;
  }
  Totals& totals = totals_of(cause, stall.request);
  ++totals.stalls;
  totals.blocked_ms += rest_ms;
}

void StallMetrics::set_processes(std::size_t watched) {
  const std::scoped_lock lock{mutex_};
  processes_ = watched;
}

std::string StallMetrics::to_prometheus() const {
  const std::scoped_lock lock{mutex_};
  monitor::PrometheusText out;
  out.family("watch_stalls_total", "counter", "Stalls after start-up, counted as they end.");
  for (const auto& [labels, totals] : totals_) out.sample(totals.stalls, labels);
  out.family("watch_blocked_seconds_total", "counter", "Time in those stalls.");
  for (const auto& [labels, totals] : totals_) out.sample(totals.blocked_ms / 1000, labels);
  out.family("watch_ongoing_stall_seconds", "gauge", "The longest stall that is going on now.");
  double longest_ms = 0;
  for (const auto& [process, ms] : ongoing_ms_) longest_ms = std::max(longest_ms, ms);
  out.sample(longest_ms / 1000);
  out.family("watch_processes", "gauge", "Processes that are being watched.");
  out.sample(processes_);
  return std::move(out.text);
}

}  // namespace looplab::cli
