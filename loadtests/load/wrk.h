#pragma once

#include "common/clock.h"
#include "loadtests/client/target.h"
#include "loadtests/load/child_process.h"
#include "loadtests/results/result.h"

namespace looplab::loadtests {

struct Load {
  Target target;
  std::string method = "GET";
  const ScratchFile* body = nullptr;
  std::size_t connections = 8;
};

// One run of wrk, with load.lua. It starts at once.
class Wrk {
 public:
  Wrk(const Load& load, std::chrono::seconds duration);

  bool has_ended() const { return process_.has_ended(); }
  LoadFigures figures() const;  // throws if wrk reported none

  static std::string version();  // throws if wrk is not installed

 private:
  std::size_t connections_;
  ScratchFile script_;
  ChildProcess process_;
};

}  // namespace looplab::loadtests
