#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

// What a measurement found. docs/measuring.md describes the saved form.

namespace looplab::loadtests {

inline constexpr char kIdleRun[] = "idle";
inline constexpr double kKubernetesTimeoutMs = 1000;

// As Kubernetes judges a probe. A status of 0 stands for no answer.
inline bool is_success(int status) { return status >= 200 && status < 400; }

struct Sample {
  bool failed() const { return !is_success(status); }

  double at_ms = 0;       // when the probe was due
  double latency_ms = 0;  // from then to its answer, or to when the waiting ended
  double late_ms = 0;     // the part of that before the prober got round to sending it
  int status = 0;         // 0: no answer
};

struct ProbeFigures {
  std::uint64_t sent = 0;
  std::uint64_t failed = 0;
  std::uint64_t slower_than_1s = 0;
  std::uint64_t on_new_connections = 0;
  double p50_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
  std::vector<Sample> samples;
};

// wrk's own view of the load's latency, which leaves out replies slower than 2 s.
struct WrkLatency {
  double p50_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
  std::uint64_t left_out = 0;
};

struct LoadFigures {
  double ok_per_s = 0;
  std::uint64_t ok = 0;
  std::uint64_t failed = 0;            // error statuses and socket errors
  std::uint64_t in_flight_at_end = 0;  // one for each connection
  double seconds = 0;
  double silent_seconds = 0;  // from the last reply to the end of the load
  std::map<std::string, std::uint64_t> statuses;
  WrkLatency wrk;
};

struct Figures {
  std::uint64_t failed_probes() const { return health.failed + fresh.failed + ready.failed; }

  LoadFigures load;
  ProbeFigures health;
  ProbeFigures fresh;
  ProbeFigures ready;
};

// One load, or none. Its own figures cover all its rounds, and hold their samples end to end.
struct Run : Figures {
  bool is_idle() const { return name == kIdleRun; }
  void add_round(Figures round, double round_ms);

  std::string name;
  std::string url;
  std::vector<Figures> rounds;
};

using Facts = std::map<std::string, std::string>;

struct Result {
  void add_round(const std::string& name, const std::string& url, Figures round, double round_ms);
  const Run* find(std::string_view name) const;

  std::string measured_at;
  std::string stopped_early;  // why, if it did
  Facts settings;
  Facts machine;
  std::vector<Run> runs;
};

ProbeFigures summarise(std::vector<Sample> samples, std::uint64_t on_new_connections);

// The nearest-rank percentile: always a value that was measured. `sorted` is not empty.
double percentile(std::span<const double> sorted, double percent);
std::vector<double> sorted_values(std::span<const Sample> samples, double Sample::*field);

// With fewer samples than this, a percentile is just the maximum.
bool has_enough_samples(const ProbeFigures& probe, int percent);

}  // namespace looplab::loadtests
