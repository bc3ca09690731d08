#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "server/monitor/histogram.h"
#include "server/monitor/stall.h"

namespace looplab::monitor {

// One mode's queue and what became of its jobs.
struct ModeMetrics {
  std::size_t threads = 0;
  std::size_t unfinished = 0;
  std::atomic<std::size_t> queued = 0;  // lowered by whichever thread takes a job's first step
  std::uint64_t finished = 0;
  std::uint64_t rejected = 0;
  std::uint64_t cancelled = 0;
  Histogram queue_wait;
};

// What the HTTP server holds at the moment of a scrape.
struct ServerGauges {
  std::size_t connections = 0;
  std::size_t body_bytes = 0;
};

// Totals since the start. Scraping changes none of them.
class Metrics {
 public:
  void add_turn(Instant began, Instant ended);
  void add_stall(const Stall& stall);
  void add_suspension(Duration length);  // between turns, so the loop was neither busy nor ready
  void add_request(const char* route, int status, Duration took);

  // Makes a route's blocked time show as 0 before its first stall, so that a rate sees that stall.
  void declare_route(const char* route) { routes_[route]; }
  ModeMetrics& mode(std::string_view name) { return modes_[name]; }

  std::string to_prometheus(ServerGauges gauges) const;

 private:
  struct RouteMetrics {
    Duration blocked{};
    Histogram durations;
    std::map<int, std::uint64_t> statuses;
  };

  struct Checkpoint {
    Instant at;
    Duration busy{};
  };

  class Writer;
  void write_loop(Writer& out) const;
  void write_requests(Writer& out) const;
  void write_modes(Writer& out) const;

  const Instant started_ = Clock::now();
  Checkpoint latest_{started_};
  Checkpoint window_start_ = latest_;  // five to ten seconds back, for the utilisation gauge
  Checkpoint next_window_start_ = latest_;
  Histogram turns_;
  std::uint64_t stalls_ = 0;
  std::map<const char*, RouteMetrics> routes_{{nullptr, {}}, {kServerWork, {}}};
  std::map<std::string_view, ModeMetrics> modes_;
};

}  // namespace looplab::monitor
