#pragma once

#include <list>

#include "loadtests/measure/steps.h"

namespace looplab::loadtests {

// Carries out a plan: decides which step comes next, and gathers the result.
class Session {
 public:
  // Connects, and asks each health check once. Throws with the cause if that fails.
  Session(const Plan& plan, Result begun, Progress progress);

  // Whatever stops it early is told in the result, which holds what had been measured.
  Result measure();

 private:
  void send_first_requests();
  void measure_planned_rounds();
  void find_safe_rate(Steps& steps);
  void test_blame(Instant deadline);
  void take_closing_rest();

  Figures rest(Steps& steps, Duration duration);
  Run& save(const Steps& steps, const std::string& run_name, const Figures& round);
  Steps& first_on_same_check(const Steps& steps);
  std::string idle_name_of(const Steps& steps);

  const Plan& plan_;
  Result result_;
  Progress progress_;
  std::list<Steps> workloads_;
};

}  // namespace looplab::loadtests
