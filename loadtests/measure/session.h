#pragma once

#include <random>

#include "loadtests/measure/steps.h"

namespace looplab::loadtests {

// Carries out a plan: decides which step comes next, and gathers the result. It keeps no clock and
// opens no socket, so tests drive it with a simulated server.
class Session {
 public:
  // Throws if it cannot connect. `seed` is for the coin that the experiment tosses.
  Session(const Plan& plan, Result begun, const Connect& connect, Progress progress,
          std::uint32_t seed);

  // Whatever stops it early is told in the result, which holds what had been measured.
  Result measure();

 private:
  struct Subject {
    const Workload& workload;
    std::unique_ptr<Steps> steps;
    std::string idle_name;  // if it is the first on its health check, and so measures that at rest
    bool is_skipped = false;  // no first request of its got a good reply
  };

  void send_first_requests();
  void measure_planned_rounds();
  void measure_load(const Subject& subject);
  void load_those_that_harmed();
  void tell_time_left(const Subject& subject, int round, Instant began) const;
  void find_safe_rate(const Subject& subject);
  void test_suspects();
  void take_closing_rest();

  void note_wait_before(const Figures& round);
  Run& save(const Subject& subject, const std::string& run_name, const Figures& round);

  const Plan& plan_;
  Result result_;
  Progress progress_;
  std::mt19937 coin_;
  std::vector<Subject> subjects_;
  std::string just_loaded_;  // the run of the last round, if that had a load
};

}  // namespace looplab::loadtests
