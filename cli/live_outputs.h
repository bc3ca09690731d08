#pragma once

#include <unistd.h>

#include "cli/background_writer.h"
#include "cli/metrics_server.h"
#include "cli/stall_metrics.h"
#include "watch/stall_log.h"
#include "watch/watcher.h"

namespace looplab::cli {

// Tells of stalls as they happen: in words, in the log, and in the metrics. None of these can hold
// up or stop the program, and one that fails says so on standard error.
class LiveOutputs {
 public:
  LiveOutputs(std::string log, std::optional<HostAndPort> metrics);

  void start();                                // its threads, which take the caller's signal mask
  void add(const watch::LoopStall& stall);     // on the watcher's thread
  void update(const watch::Watched& watched);  // about once a second, and at the end

  void announce(const watch::PoolUse& full);  // on the thread that updates

  bool may_quote_source() const { return log_path_ != "-"; }
  void say(std::string text) { errors_.write(std::move(text)); }
  void tell_once(const std::string& news);  // on the thread that updates
  bool has_written_all() const;

 private:
  void announce(const watch::LoopStall& stall);

  std::string log_path_;
  const std::optional<HostAndPort> metrics_address_;
  BackgroundWriter errors_{STDERR_FILENO};
  std::optional<BackgroundWriter> log_writer_;
  std::optional<watch::StallLog> log_;
  StallMetrics metrics_;
  std::optional<MetricsServer> metrics_server_;

  std::set<std::pair<std::string, bool>>
      announced_;  // the blocker, and whether its stall had ended
  std::set<std::string> told_;
  std::vector<watch::Gap> last_gaps_;
};

}  // namespace looplab::cli
