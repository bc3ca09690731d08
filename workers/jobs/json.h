#pragma once

#include <memory>

#include "workers/jobs/job.h"
#include "workers/jobs/json_input.h"

namespace looplab {

// Parses a chunk at each step, which throws a JsonError if the document is not valid.
std::unique_ptr<Job> make_json_job(JsonInput input, std::size_t max_depth);

}  // namespace looplab
