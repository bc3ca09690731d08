#pragma once

#include <memory>
#include <span>

#include "loadtests/load/traffic.h"
#include "loadtests/results/result.h"

namespace looplab::loadtests {

struct LoadPlan {
  std::span<Route> routes;      // on one origin, and sent to in turn
  Message greeting;             // harmless, to have each connection accepted
  std::size_t connections = 8;  // and so the most requests in flight
  double rate = 0;              // requests a second; 0 sends each as the one before it ends
  double read_rate = 0;         // bytes a second, for a slow reader; not with wrk
  Duration duration{};
  Duration patience{};  // after that, for the replies still to come
  bool uses_wrk = false;
};

// A load that is ready to begin. It runs beside the caller, on another thread or in another
// process.
class Load {
 public:
  virtual ~Load() = default;

  virtual Duration wait_to_connect() const { return {}; }  // the longest, as it got ready
  virtual Duration time_to_start() const { return 20ms; }  // between `start` and its `at`
  virtual void start(Instant at) = 0;
  virtual bool was_refused() const { return false; }  // and so has stopped early
  virtual bool has_ended() const = 0;
  virtual LoadFigures figures() = 0;  // once it has ended; throws if there are none
};

// Both block until the load is ready, and `plan` must outlive it.
std::unique_ptr<Load> prepare_generator(const LoadPlan& plan);
std::unique_ptr<Load> prepare_wrk(const LoadPlan& plan);

std::string wrk_version();  // throws if wrk is not installed

}  // namespace looplab::loadtests
