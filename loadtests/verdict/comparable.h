#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loadtests/results/wrk_output.h"
#include "loadtests/verdict/findings.h"

// Result files and plain wrk output, brought to one shape for comparing and charting.

namespace looplab::loadtests {

inline constexpr char kLivenessSetting[] = "liveness probe";
inline constexpr char kFirstUseMetric[] = "first-use stall";
inline constexpr char kFreshMetric[] = "fresh p50";

// Why figures cannot be compared.
using Flaw = std::variant<Doubt, Outage>;

enum class Unit { ms, per_second, percent, count };

struct Metric {
  std::string name;
  Unit unit;
  std::vector<double> rounds;  // none if it is unknown
  bool is_key = false;         // it answers "did my fix work?"; the others are side effects
  bool is_tail = false;        // a few samples decide it
  bool too_few_samples = false;
};

struct ComparableRun {
  // Adds one round's value to the metric of that name, or marks it unknown.
  Metric& add(const char* metric, Unit unit, std::optional<double> value);

  std::string name;
  bool is_idle = false;
  std::string fingerprint;
  std::string idle_name;  // of its control
  std::vector<Metric> metrics;
  std::optional<Restart> restart;

  std::optional<Doubt> invalid;
  bool was_overloaded = false;  // and invalid only for that, so its harm is real
  bool did_harm = false;
  bool blocks_loop = false;
  bool harm_may_be_chance = false;
  bool stalls_on_first_use = false;
  std::optional<double> cpu_slowdown;  // how many times longer its loop took for want of a CPU
  double machine_busy = 0;
  std::uint64_t probes_a_round = 0;
  std::optional<std::uint64_t> reply_bytes;  // the mean, unless replies are known to be right

  // Of plain wrk
  double replies_left_out = 0;  // if there were enough to move its tail
  bool may_end_by_close = false;
  bool settings_differ = false;

  // Of `watch`
  bool is_watch = false;
  std::vector<std::string> served;
  std::vector<watch::StallEntry> timeline;

  Blocking blocking;
  std::vector<Sample> samples;
  std::vector<std::pair<const char*, Sample>> failures;  // each with its kind of probe
  std::uint64_t failed_probes = 0;
  std::size_t silences = 0;
  bool was_harmed = false;
  std::optional<double> budget_ms;
  std::vector<double> round_ends_ms;
  Percentiles percentiles;
  std::vector<Trial> curve;
  Memory memory;
  double p99_ms = 0;
  double ok_per_s = 0;
};

struct Comparable {
  const ComparableRun* find(std::string_view name) const;

  std::string file;
  std::string server;
  std::string date;
  bool is_plain_wrk = false;
  bool is_watch = false;
  bool is_incomplete = false;   // some of its stalls may have gone unseen
  std::optional<Flaw> invalid;  // as a whole
  Facts settings;
  Facts machine;
  std::vector<ComparableRun> runs;
};

Comparable comparable_from(const Result& result);
Comparable comparable_from(const std::vector<WrkOutput>& outputs);

// Takes the text of a result file or of wrk's output. Throws with the cause if it is neither.
Comparable comparable_from_text(std::string_view text);

std::string server_of(const Result& result);  // its origin

double geometric_mean(const std::vector<double>& values);

}  // namespace looplab::loadtests
