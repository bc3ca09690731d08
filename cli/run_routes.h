#pragma once

#include "cli/run_options.h"

namespace looplab::cli {

// The routes that the flags and their files name. Throws, with what to write instead, if they make
// no sense.
std::vector<loadtests::Workload> workloads_of(const RunOptions& options);

}  // namespace looplab::cli
