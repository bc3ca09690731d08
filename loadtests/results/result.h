#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/clock.h"
#include "loadtests/results/failure.h"
#include "loadtests/results/latency_counts.h"
#include "watch/blocking.h"
#include "watch/threads/activity.h"

// What a measurement found. docs/result-file.md describes the saved form.

namespace looplab::loadtests {

using watch::Blocker;
using watch::Blocking;
using watch::Stall;

inline constexpr char kIdleRun[] = "idle";
inline constexpr char kMixRun[] = "mix";
inline constexpr char kOutsideLoadRun[] = "outside load";
inline constexpr char kThresholdSetting[] = "threshold";  // which only `watch` has

// Why a request of the load failed, besides its status or a Failure.
inline constexpr char kNeverAnswered[] = "never answered";
inline constexpr char kNotSent[] = "not sent";  // every connection was busy until the end
inline constexpr char kGraphqlErrors[] = "GraphQL errors";
inline constexpr char kUnexpectedBody[] = "unexpected body";

inline bool is_idle_name(std::string_view name) {
  return name == kIdleRun || name.starts_with("idle #");
}

// As Kubernetes judges a probe. A status of 0 stands for no answer.
inline bool is_success(int status) { return status >= 200 && status < 400; }

struct Sample {
  bool failed() const { return !is_success(status); }

  double at_ms = 0;       // when the probe was due, from the start of the load
  double latency_ms = 0;  // from then to its answer, or to when the waiting ended
  double late_ms = 0;     // the part of that before the prober got round to sending it
  int status = 0;         // 0: no answer
  Failure error = Failure::none;
};

using Counts = std::map<std::string, std::uint64_t>;
using Percentiles = std::vector<std::pair<double, double>>;  // percent, and latency in ms

struct ProbeFigures {
  std::uint64_t sent = 0;
  std::uint64_t failed = 0;
  std::uint64_t slower_than_1s = 0;
  std::uint64_t on_new_connections = 0;
  double p50_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
  double late_p99_ms = 0;  // the prober's own lateness
  double late_max_ms = 0;
  Counts failures;                   // by cause
  std::optional<double> down_at_ms;  // when probes began to fail, if the server then stayed down

  // Of one round
  std::vector<Stall> stalls;
  std::vector<std::map<std::string, double>> closes;  // only files of format 2 have these

  // Of a whole run. The figures above are exact, even if the samples have been thinned.
  Percentiles percentiles;
  std::vector<Sample> samples;
  LatencyCounts latencies;  // these two stand in for thinned samples, and are not saved
  LatencyCounts lateness;
};

// wrk's own view of the load's latency, which leaves out replies slower than 2 s.
struct WrkLatency {
  double p50_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
  std::uint64_t left_out = 0;
};

struct LoadFigures {
  void add_failure(const std::string& cause, std::uint64_t times = 1);
  std::uint64_t failed_as(const std::string& cause) const;
  void summarise();  // works out the rate and the percentiles

  double rate = 0;  // as asked for; 0 if each request followed the one before
  std::uint64_t connections = 0;
  std::uint64_t accepted_before_start = 0;
  double ok_per_s = 0;
  std::uint64_t ok = 0;
  std::uint64_t failed = 0;
  std::uint64_t ok_bytes = 0;  // of the good replies' bodies
  std::uint64_t sent_again = 0;
  std::uint64_t in_flight_at_end = 0;  // abandoned and not counted, as wrk does on each connection
  double seconds = 0;
  double silent_seconds = 0;    // from the last reply to the end of the load
  double renewing_seconds = 0;  // in which it waited for a new token
  std::string refused_as;       // the cause, if it stopped early for getting nothing but refusals
  Counts statuses;
  Counts failures;         // by cause
  Counts failed_by_route;  // in a mix
  std::optional<WrkLatency> wrk;

  // From when each request was due, with none left out. wrk cannot give these.
  std::optional<double> p50_ms;
  std::optional<double> p99_ms;
  std::optional<double> max_ms;
  std::optional<double> first_byte_p50_ms;  // of slow readers
  double late_p99_ms = 0;                   // the generator's own lateness
  LatencyCounts latencies;                  // not saved
};

// How the server was once a load had ended.
enum class Recovery { not_checked, recovered, still_unwell, frozen, gone };
inline constexpr std::string_view kRecoveryNames[] = {"", "recovered", "still unwell", "frozen",
                                                      "gone"};

struct Figures {
  std::array<std::pair<const char*, const ProbeFigures*>, 3> probes() const {
    return {{{"health", &health}, {"fresh", &fresh}, {"ready", &ready}}};
  }
  std::uint64_t failed_probes() const { return health.failed + fresh.failed + ready.failed; }
  std::optional<double> down_at_ms() const {
    return health.down_at_ms ? health.down_at_ms : fresh.down_at_ms;
  }
  bool is_brief() const { return duration_s > 0 && duration_s < 1; }  // too short for a fresh probe
  bool ended_badly() const { return recovery > Recovery::recovered || down_at_ms(); }

  LoadFigures load;
  ProbeFigures health;
  ProbeFigures fresh;
  ProbeFigures ready;
  threads::LoopSamples loop;  // while probes waited
  double wait_after_ms = 0;   // the longest wait for an answer, until the next round

  // Of one round
  double wait_before_ms = 0;  // the longest, as its connections were opened; not saved
  double began_s = 0;         // since the measurement began
  double duration_s = 0;
  Recovery recovery = Recovery::not_checked;
  double frozen_at_s = 0;              // with Recovery::frozen: when its last answer came
  std::optional<double> machine_busy;  // at rest: the share of all cores that others kept busy
};

// A Kubernetes liveness probe, with its defaults.
struct LivenessProbe {
  // A server that fails every probe for this long is restarted, whenever the probes fall.
  double time_to_restart_s() const { return failures * std::max(period_s, timeout_s) + timeout_s; }

  double period_s = 10;
  double timeout_s = 1;
  int failures = 3;
};

enum class Restart { no, borderline, if_sustained, yes };
inline constexpr std::string_view kRestartNames[] = {"no", "borderline", "if_sustained", "yes"};

// What that probe would have done to the pod.
struct Liveness {
  Restart restart = Restart::no;
  std::optional<double> after_s;  // with `yes`
  std::optional<double> chance;   // with `yes`: the share of the probe's timings that saw it
};

// Two short rounds, one under a route's load and one at rest. A coin decides which comes first.
struct RoundPair {
  double loaded_at_s() const { return load_comes_first ? 0 : spacing_s; }
  double rest_at_s() const { return load_comes_first ? spacing_s : 0; }

  std::uint64_t connections = 0;
  double round_s = 0;
  double spacing_s = 0;  // from the start of the first round to that of the second
  bool load_comes_first = false;
  std::uint64_t late_under_load = 0;  // probes
  std::uint64_t late_at_rest = 0;
};

// Whether harm follows a route's load.
struct Experiment {
  std::uint64_t suspects = 1;  // how many routes were put to it
  double late_ms = 0;          // a probe that takes longer, or fails, is late
  std::vector<RoundPair> pairs;
};

// One rate that --find-rate tried.
struct Trial {
  double rate = 0;
  double ok_per_s = 0;
  double health_p99_ms = 0;
  double load_p99_ms = 0;
  std::string problem;  // why the rate is not safe, if it is not
};

// The server's resident memory.
struct Memory {
  double peak_mb = 0;
  std::vector<std::pair<double, double>> samples;  // ms from the start of the load, and MB
};

// One load, or none. Its own figures cover all its rounds, and hold their samples end to end.
struct Run : Figures {
  bool is_idle() const { return is_idle_name(name); }
  bool has_load() const { return !is_idle() && name != kOutsideLoadRun; }
  double planned_s() const;  // the length of its planned rounds
  void add_round(Figures round);
  void add_retest(Figures round);

  std::string name;
  std::string url;
  std::string fingerprint;  // of its request, where only its position tells its name from another
  std::string health_url;
  std::string doubt_about_check;  // why it may not be the real check on the loaded server
  std::vector<Figures> rounds;
  std::vector<Figures> retests;  // one for each pair, or the closing rest; not in the figures
  std::optional<Experiment> experiment;
  bool is_blamed = false;
  std::optional<threads::Cause> cause;  // of its harm
  std::optional<Liveness> liveness;
  std::optional<double> safe_rate;
  std::vector<Trial> curve;  // by rate
  std::optional<Memory> memory;
  Blocking blocking;
  watch::PoolUse pool_use;
};

// A route's one request before any load, and what the health check went through meanwhile.
struct FirstRequest : Figures {
  double longest_wait_ms() const { return std::max(health.max_ms, wait_after_ms); }

  std::string route;
  double latency_ms = 0;
  std::string problem;  // with its reply, and what to try
  Blocking blocking;    // if it had a problem, or stalled the server
};

using Facts = std::map<std::string, std::string>;

enum class Outcome { unproven, measured, pass, fail };
inline constexpr std::string_view kOutcomeNames[] = {"unproven", "measured", "pass", "fail"};

// What a result comes to, in words.
struct Verdict {
  Outcome outcome = Outcome::unproven;
  std::string headline;
  std::optional<std::string> culprit;  // the run whose load is shown to do the harm
  std::vector<std::string> findings;
  std::vector<std::string> notes;  // on how to read the figures
};

struct Result {
  Run& run_named(const std::string& name);  // adds it if need be
  const Run* find(std::string_view name) const;

  static constexpr int kFormat = 3;  // see docs/result-file.md before raising it

  int format = kFormat;  // that it was saved in
  Verdict verdict;
  std::string measured_at;
  std::string server;         // the origin of the first health check
  std::string command;        // that looplab started, without any part that could be a secret
  std::string stopped_early;  // why, if it did
  std::string server_ending;  // of a server that looplab started: how, if it ended by itself
  Facts settings;
  Facts machine;
  std::optional<double> budget_ms;  // for health p99
  LivenessProbe liveness_probe;
  std::vector<FirstRequest> first_requests;
  std::vector<Run> runs;
  Blocking startup;

  // Of `watch`, which has no runs
  Blocking blocking;
  watch::PoolUse pool_use;
  std::vector<watch::StallEntry> timeline;
  std::vector<std::string> served;  // fingerprints of the requests that had a good reply
  bool has_gaps = false;            // a process was not watched, or not all the time

  Instant began;  // not saved
};

}  // namespace looplab::loadtests
