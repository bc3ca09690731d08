#pragma once

#include <functional>

#include "loadtests/measure/plan.h"

namespace looplab::loadtests {

using Progress = std::function<void(std::string_view line)>;

// What a session can do to one workload's server. Each step blocks until it is over. One that
// leaves the server's state in doubt also finds out how it recovers.
class Steps {
 public:
  virtual ~Steps() = default;

  virtual std::vector<FirstRequest>
  send_first_requests() = 0;                    // a route that fails is then left out
  virtual Figures rest(Duration duration) = 0;  // Ctrl-C ends it early

  // These throw after Ctrl-C.
  virtual Figures load(double rate) = 0;
  virtual Figures screen(double rate,
                         Duration duration) = 0;  // silently, and it is quick if all is well
  virtual Figures load_flat_out_briefly() = 0;
  virtual Figures load_and_rest(double rate, const RoundPair& pair) = 0;

  virtual std::string doubt_about_check() const = 0;
  virtual double probe_rate() const = 0;
  virtual bool refuses_connections() const = 0;
};

using Connect = std::function<std::unique_ptr<Steps>(const Workload&)>;

// Steps on real servers, dated from `began`. Connecting asks the health check once, and throws with
// the cause if that fails.
Connect connect_to_servers(const Plan& plan, Instant began, const Progress& progress);

}  // namespace looplab::loadtests
