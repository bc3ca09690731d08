#pragma once

#include <mutex>

#include "watch/attribution.h"
#include "watch/request_names.h"

namespace looplab::cli {

// What `watch --metrics` serves. Any thread may use it.
class StallMetrics {
 public:
  StallMetrics();

  void add(const watch::LoopStall& stall);
  void set_processes(std::size_t watched);

  std::string to_prometheus() const;

 private:
  struct Totals {
    std::uint64_t stalls = 0;
    double blocked_ms = 0;
  };

  Totals& totals_of(std::string_view cause, const std::string& request);

  mutable std::mutex mutex_;
  watch::BoundedNames requests_;
  std::map<std::string, Totals> totals_;        // by labels
  std::map<std::uint64_t, double> ongoing_ms_;  // by process
  std::size_t processes_ = 0;
};

}  // namespace looplab::cli
