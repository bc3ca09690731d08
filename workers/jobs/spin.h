#pragma once

#include <chrono>
#include <memory>

#include "workers/jobs/job.h"

namespace looplab {

// Burns CPU time. Time spent waiting for a CPU, or between steps, does not count.
std::unique_ptr<Job> make_spin_job(std::chrono::milliseconds amount);

}  // namespace looplab
