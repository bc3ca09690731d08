#pragma once

#include <memory>

#include "common/files.h"
#include "workers/jobs/job.h"

namespace looplab {

// What the file job's file should hold: 1 MiB in which byte `i` is `i % 251`.
std::string file_job_content();

// Reads and hashes `bytes` bytes of `file`, starting over at its end. Result: bytes and sha256.
std::unique_ptr<Job> make_file_job(const ScratchFile& file, std::size_t bytes);

}  // namespace looplab
