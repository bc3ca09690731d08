#pragma once

#include "server/loop/loop.h"
#include "server/monitor/metrics.h"
#include "server/monitor/stall_log.h"
#include "server/monitor/trace.h"
#include "server/monitor/turn_meter.h"

namespace looplab::monitor {

// Watches one loop, and feeds the stall log, the metrics and the trace.
class Monitor final : TurnObserver {
 public:
  Monitor(Loop& loop, const RouteNames& route_names)
      : names{route_names}, metrics{names}, trace{names}, loop_{loop} {}
  ~Monitor() { loop_.observe(nullptr); }

  // Starts watching. Every route must have been added by now.
  void watch(Duration stall_threshold);
  bool is_watching() const { return meter_.has_value(); }

  // How long the request just read from `socket` sat unread behind stalls.
  Wait wait_of_request_on(int socket);

  const RouteNames& names;
  StallLog stalls;
  Metrics metrics;
  Trace trace;

 private:
  void turn_began(Instant at) noexcept override;
  void route_began(RouteId route) noexcept override { meter_->route_began(route); }
  void time_spent(RouteId route, Instant from, Instant to) noexcept override;
  void turn_ended(Instant at) noexcept override;
  void record(const Stall& stall);

  Loop& loop_;
  std::optional<TurnMeter> meter_;
};

}  // namespace looplab::monitor
