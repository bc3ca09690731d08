#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

// The blockers of one run, under a sentence that says whose they are.
struct BlockerList {
  std::string to_text() const;  // only this form quotes source lines, which may hold secrets
  std::string to_markdown() const;
  std::string to_html() const;

  std::string heading;
  Blocking blocking;
  bool gives_advice = true;
  bool quotes_source = true;
};

// One for each pool that stayed full, under a sentence that starts with `when`.
std::vector<BlockerList> pool_lists(const watch::PoolUse& use, const std::string& when);

// Culprits first.
std::vector<BlockerList> blocker_lists(const Result& result);
std::optional<BlockerList> startup_list(const Result& result);

}  // namespace looplab::loadtests
