#pragma once

#include <memory>

#include "workers/jobs/job.h"
#include "workers/jobs/json_input.h"

namespace looplab {

// A full, strict parse that counts the values instead of keeping them: freeing a large tree would
// be a stall in itself. A step throws a JsonError if the document is not valid.
std::unique_ptr<Job> make_json_job(JsonInput input, std::size_t max_depth);

}  // namespace looplab
