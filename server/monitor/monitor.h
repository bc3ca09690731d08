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
  explicit Monitor(Loop& loop) : loop_{loop} {}
  ~Monitor() { loop_.observe(nullptr); }

  void watch(Duration stall_threshold);
  bool is_watching() const { return meter_.has_value(); }

  // How long the request just read from `socket` sat unread behind stalls.
  Wait wait_of_request_on(int socket);

  StallLog stalls;
  Metrics metrics;
  Trace trace;

 private:
  void turn_began(Instant at) override;
  void route_began(const char* route) override { meter_->route_began(route); }
  void time_spent(const char* route, Instant from, Instant to) override;
  void turn_ended(Instant at) override;
  void record(Stall stall);

  Loop& loop_;
  std::optional<TurnMeter> meter_;
};

}  // namespace looplab::monitor
