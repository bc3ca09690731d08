#pragma once

#include "loadtests/measure/round.h"

namespace looplab::loadtests {

// What one run loads, and the health check that it is judged by.
struct Workload {
  std::string name;
  std::vector<Route> routes;  // several in a mix, and none where the load comes from elsewhere
  Target health;
  std::string fingerprint;  // see Run
};

// Everything that `looplab run` was asked to measure.
struct Plan {
  std::vector<Workload> workloads;
  Probing probing;              // but for its health check, which is each workload's own
  std::size_t connections = 0;  // 0: as many as suit the rate
  double rate = 0;
  bool screens = false;  // each route is loaded briefly, and in full only if that does harm
  bool finds_rate = false;
  bool uses_wrk = false;
  int rounds = 1;
  std::optional<double> budget_ms;
  Duration blame_time = 10s;  // for each suspect; see blame_test.h
  pid_t server_pid = 0;       // if the user named it
  pid_t command_pid = 0;      // if looplab started it
};

}  // namespace looplab::loadtests
