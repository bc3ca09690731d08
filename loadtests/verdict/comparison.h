#pragma once

#include "loadtests/verdict/change.h"

namespace looplab::loadtests {

// Something besides the server's code that could explain a change.
struct Confounder {
  enum class Kind {
    busy_machine,
    idle_moved,
    load_differs,
    outside_load,
    replies_shrank,
    fewer_probes,
    slow_replies_left_out,
    harm_may_be_chance,
  };

  bool operator==(const Confounder&) const = default;

  Kind kind;
  std::string name;  // of a setting or a run
  double before = 0;
  double after = 0;
};

struct RestartChange {
  enum class Kind { never, cured, still, now, unclear };

  std::string run;
  Kind kind;
};

struct BlockerChange {
  std::string run;
  std::vector<Blocker> gone;
  std::vector<Blocker> stayed;
  std::vector<Blocker> added;
  std::vector<Blocker> untried;  // not seen in AFTER, which may never have run them
};

enum class Answer { unproven, no_change, not_fixed, improved, regression };

struct Conclusion {
  enum class Reason {
    lead,  // the leading change says it all
    side_effect_alone,
    within_noise,
    confounded,
    but_unknown,  // `other` is
    but_rose,     // `other` did
    but_dropped,  // `run` is
    but_restarts,
    but_same_line,
    but_blocks,
    after_broke,
    after_invalid,
    before_invalid,
    nothing_shared,
    nothing_known,
    // Of `watch`
    blockers,  // their counts say it all
    new_but_untried,
    record_incomplete,
    thresholds_differ,
  };

  Answer answer = Answer::unproven;
  Reason reason = Reason::nothing_known;
  std::optional<Change> lead;
  std::optional<Change> other;
  std::string run;
};

// "Did my fix work?" Every form of the report, and the exit status, only renders this.
struct Comparison {
  Comparable before;
  Comparable after;
  std::optional<Flaw> before_flaw;
  std::optional<Flaw> after_flaw;
  std::vector<Change> changes;
  std::vector<Confounder> confounders;
  std::vector<RestartChange> restarts;
  std::vector<BlockerChange> blockers;
  Conclusion conclusion;
};

Comparison compare(Comparable before, Comparable after);

// The last step of that: from the changes to one answer.
Conclusion conclude(const Comparison& comparison);

}  // namespace looplab::loadtests
