#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/monitor/histogram.h"
#include "server/monitor/stall.h"

namespace looplab::monitor {

class PrometheusText;

// A mode's load at the moment of a scrape.
struct ModeGauges {
  std::size_t threads = 0;
  std::size_t unfinished = 0;
  std::size_t queued = 0;
};

// What became of one mode's jobs.
struct ModeMetrics {
  std::function<ModeGauges()> read_gauges;
  std::uint64_t finished = 0;
  std::uint64_t rejected = 0;
  std::uint64_t cancelled = 0;
  Histogram queue_wait;
};

// What the HTTP server holds at the moment of a scrape.
struct ServerGauges {
  std::size_t connections = 0;
  std::size_t body_bytes = 0;
  std::size_t reply_bytes = 0;
  std::size_t reserved_bytes = 0;
};

// Totals since the start. Scraping changes none of them, and counting never allocates, so they
// stay right when memory is short.
class Metrics {
 public:
  explicit Metrics(const RouteNames& names) : names_{names} {}

  // Call it once every route has its name, and before anything is counted.
  void add_routes() { routes_.resize(names_.size()); }

  void add_turn(Instant began, Instant ended);
  void add_stall(const Stall& stall);
  void add_suspension(Duration length);  // between turns, so the loop was neither busy nor ready
  void add_request(RouteId route, int status, Duration took);

  ModeMetrics& mode(std::string_view name) { return modes_[name]; }

  std::string to_prometheus(ServerGauges gauges) const;

 private:
  struct RouteMetrics {
    RouteMetrics() { statuses.reserve(24); }  // room for every status that the server sends

    Duration blocked{};
    Histogram durations;
    std::vector<std::pair<int, std::uint64_t>> statuses;
  };

  struct Checkpoint {
    Instant at;
    Duration busy{};
  };

  void write_loop(PrometheusText& out) const;
  void write_requests(PrometheusText& out) const;
  void write_modes(PrometheusText& out) const;

  RouteMetrics& metrics_of(RouteId route) { return routes_[static_cast<std::size_t>(route)]; }
  std::string route_label(std::size_t index) const;

  const RouteNames& names_;
  const Instant started_ = Clock::now();
  Checkpoint latest_{started_};
  Checkpoint window_start_ = latest_;  // five to ten seconds back, for the utilisation gauge
  Checkpoint next_window_start_ = latest_;
  Histogram turns_;
  std::uint64_t stalls_ = 0;
  std::vector<RouteMetrics> routes_;  // by id
  std::map<std::string_view, ModeMetrics> modes_;
};

}  // namespace looplab::monitor
