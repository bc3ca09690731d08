#pragma once

#include "loadtests/verdict/change.h"

namespace looplab::loadtests {

enum class Answer { unproven, no_change, not_fixed, improved, regression };

// "Did my fix work?" Every form of the report, and the exit status, only renders this.
struct Comparison {
  Comparable before;
  Comparable after;
  std::vector<Change> changes;
  std::vector<std::string> confounders;  // what else differed, that could explain a change

  Answer answer = Answer::unproven;
  std::string headline;
  std::vector<std::string> findings;
  std::vector<std::string> notes;
};

Comparison compare(Comparable before, Comparable after);

// The last step of that: from the changes to the answer, the headline and the findings.
void conclude(Comparison& comparison);

}  // namespace looplab::loadtests
