#pragma once

#include <variant>

#include "loadtests/results/result.h"

// What a measurement can show. report/ has the words for each. Pointers are into the result.

namespace looplab::loadtests {

struct Outage {
  enum class Moment { first_request, before_run, during_run, end_of_run, after_load, between_runs };

  bool is_freeze = false;  // and otherwise a death
  Moment moment = Moment::between_runs;
  std::string run;
  std::string health_url;  // if there are several servers
  double at_s = 0;
  bool came_back = false;
  std::string ending;              // of a server that looplab started
  double silent_s = 0;             // of a freeze: at least this long
  std::optional<Blocker> blocker;  // of a freeze, if it was watched
  threads::LoopSamples loop;
};

struct StallCount {
  std::size_t count = 0;
  double longest_ms = 0;
};

struct StallPattern {
  StallCount shown;  // in the planned rounds, which the table and the charts cover
  StallCount later;  // in the retests
  std::optional<double> period_s;
  bool also_at_rest = false;
};

// The health check suffered in this run. That is its route's doing only if `run->is_blamed`.
struct Harm {
  const Run* run;
  const Figures* figures;              // the run's own, or those of the one round that suffered
  bool is_slow = false;                // and otherwise probes only failed
  std::optional<StallPattern> stalls;  // with the first harm that no route is blamed for
};

// The experiment ran out of time.
struct Undecided {
  const Run* run;
  std::size_t worse_under_load = 0;  // pairs
  std::size_t worse_at_rest = 0;
  double spent_s = 0;
  double more_needed_s = 0;
};

struct FirstUseStall {
  const FirstRequest* request;
};

struct StallAfterLoad {
  const Run* run;
};

struct FallingBehind {
  const Run* run;
};

// Why a quiet health check proves nothing, or why a rate is not safe.
struct Doubt {
  enum class Kind {
    // About the measurement
    no_load,
    load_unseen,
    stopped_early,
    bad_first_reply,
    not_recovered,
    // About the probes
    wrong_check,
    check_redirects,
    rate_limited,
    out_of_descriptors,
    prober_late,
    // About the load
    connections_hung,
    load_failed,
    load_refused,
    waited_for_token,
    sent_again,
    no_room,
    route_failed,
    load_late,
    no_answer,
    wrk_went_silent,
    mixed_wrk_outputs,
    // About a rate
    harmed,
    too_few_connections,
    not_kept_up,
  };

  bool operator==(const Doubt&) const = default;

  Kind kind;
  double amount = 0;
  double out_of = 0;
  std::string detail;  // a route, a cause of failure, or what the result has saved in words
  std::string run;
};

struct SafeRate {
  const Run* run;
};

struct RestartForecast {
  const Run* run;
};

// No harm and no doubt.
struct Calm {
  const Run* slowest;
};

// Too few requests were in flight to fill a pool, so a pass says nothing of it.
struct PoolNotFilled {
  const watch::Pool* pool;
  std::uint64_t in_flight = 0;
};

using Finding = std::variant<Outage, Harm, Undecided, FirstUseStall, StallAfterLoad, FallingBehind,
                             Doubt, SafeRate, RestartForecast, Calm, PoolNotFilled>;

struct Judgement {
  Outcome outcome = Outcome::unproven;
  std::vector<Finding> findings;  // the first is the reason for the outcome
};

}  // namespace looplab::loadtests
