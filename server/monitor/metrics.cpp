#include "server/monitor/metrics.h"

#include <fmt/format.h>
#include <uv.h>

#include <algorithm>
#include <utility>

#include "server/monitor/prometheus.h"

namespace looplab::monitor {
namespace {

constexpr Duration kUtilisationWindow = 5s;

}  // namespace

void Metrics::add_turn(Instant began, Instant ended) {
  turns_.add(ended - began);
  latest_ = {ended, latest_.busy + (ended - began)};
  if (ended - next_window_start_.at >= kUtilisationWindow) {
    window_start_ = std::exchange(next_window_start_, latest_);
  }
}

void Metrics::add_stall(const Stall& stall) {
  ++stalls_;
  for (const Share& share : stall.shares) metrics_of(share.route).blocked += share.time;
}

void Metrics::add_suspension(Duration length) { turns_.add(length); }

void Metrics::add_request(RouteId route, int status, Duration took) {
  metrics_of(route).durations.add(took);
  auto& statuses = metrics_of(route).statuses;
  auto count = std::ranges::find(statuses, status, [](const auto& each) { return each.first; });
  if (count == statuses.end()) count = statuses.emplace(count, status, 0);
  ++count->second;
}

std::string Metrics::route_label(std::size_t index) const {
  return label("route", names_[static_cast<RouteId>(index)]);
}

std::string Metrics::to_prometheus(ServerGauges gauges) const {
  PrometheusText out;
  write_loop(out);
  write_requests(out);
  write_modes(out);
  out.family("connections", "gauge", "Open client connections.");
  out.sample(gauges.connections);
  out.family("request_body_bytes", "gauge", "Bytes of request bodies held now.");
  out.sample(gauges.body_bytes);
  out.family("reply_bytes", "gauge", "Bytes of replies held now, until their clients take them.");
  out.sample(gauges.reply_bytes);
  out.family("reply_reserved_bytes", "gauge", "Room set aside for replies that may be held whole.");
  out.sample(gauges.reserved_bytes);
  out.family("resident_memory_bytes", "gauge", "The process's resident memory.");
  std::size_t resident = 0;
  if (uv_resident_set_memory(&resident) == 0) out.sample(resident);
  return std::move(out.text);
}

void Metrics::write_loop(PrometheusText& out) const {
  const Duration elapsed = latest_.at - started_;
  out.family("loop_delay_seconds", "histogram",
             "How long a request would wait for the loop to poll, taken once per millisecond.");
  out.histogram(turns_.as_delay(elapsed));
  out.family("loop_busy_seconds_total", "counter", "Time the loop spent in callbacks.");
  out.sample(to_seconds(latest_.busy));
  out.family("loop_idle_seconds_total", "counter", "Time the loop spent polling for I/O.");
  out.sample(to_seconds(elapsed - latest_.busy));
  out.family("loop_utilization_ratio", "gauge", "The busy share of the last 5 to 10 seconds.");
  out.sample(to_seconds(latest_.busy - window_start_.busy) /
             to_seconds(std::max<Duration>(latest_.at - window_start_.at, 1ns)));
  out.family("loop_stalls_total", "counter", "Times the loop did not poll for the threshold.");
  out.sample(stalls_);
  out.family("loop_blocked_seconds_total", "counter", "Time in stalls, by the route that ran.");
  for (std::size_t route = 0; route < routes_.size(); ++route) {
    out.sample(to_seconds(routes_[route].blocked), route_label(route));
  }
}

void Metrics::write_requests(PrometheusText& out) const {
  out.family("requests_total", "counter", "Requests ended. Status 499: the client left first.");
  for (std::size_t route = 0; route < routes_.size(); ++route) {
    for (const auto& [status, count] : routes_[route].statuses) {
      out.sample(count, fmt::format("{},status=\"{}\"", route_label(route), status));
    }
  }
  out.family("request_duration_seconds", "histogram",
             "From a request being read to its reply. Time spent unread is in the loop delay.");
  for (std::size_t route = 0; route < routes_.size(); ++route) {
    const RouteMetrics& metrics = routes_[route];
    if (!metrics.statuses.empty()) out.histogram(metrics.durations.by_count(), route_label(route));
  }
}

void Metrics::write_modes(PrometheusText& out) const {
  const auto label = [](std::string_view name) { return fmt::format("mode=\"{}\"", name); };
  const auto each_gauge = [&](std::size_t ModeGauges::*field) {
    for (const auto& [name, mode] : modes_) out.sample(mode.read_gauges().*field, label(name));
  };
  const auto each_mode = [&](std::uint64_t ModeMetrics::*field) {
    for (const auto& [name, mode] : modes_) out.sample(mode.*field, label(name));
  };
  out.family("mode_threads", "gauge", "Threads that a mode has besides the loop.");
  each_gauge(&ModeGauges::threads);
  out.family("jobs_unfinished", "gauge", "Jobs queued or running.");
  each_gauge(&ModeGauges::unfinished);
  out.family("queue_depth", "gauge", "Jobs that have not taken their first step.");
  each_gauge(&ModeGauges::queued);
  out.family("jobs_finished_total", "counter", "Jobs that ran to a result or an error.");
  each_mode(&ModeMetrics::finished);
  out.family("jobs_rejected_total", "counter", "Jobs refused because the queue was full.");
  each_mode(&ModeMetrics::rejected);
  out.family("jobs_cancelled_total", "counter", "Jobs stopped by a departure or a shutdown.");
  each_mode(&ModeMetrics::cancelled);
  out.family("queue_wait_seconds", "histogram", "How long jobs stayed queued.");
  for (const auto& [name, mode] : modes_) out.histogram(mode.queue_wait.by_count(), label(name));
}

}  // namespace looplab::monitor
