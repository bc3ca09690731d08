#pragma once

#include <memory>
#include <span>

#include "common/files.h"
#include "server/http/request.h"
#include "workers/modes/modes.h"

// Every job runs in every mode, at /{job}/{mode}. A new one of either is a file and a row here.

namespace looplab {

// What the server lends to its jobs.
struct JobResources {
  const ScratchFile& file;
  std::size_t max_json_depth;
};

struct JobKind {
  std::string_view name;
  // Checks the parameters. The job may view the request's body, which outlives it.
  std::unique_ptr<Job> (*make)(const http::Request&, const JobResources&);
  std::string_view method = "GET";
  std::size_t max_body = SIZE_MAX;
};

std::span<const JobKind> job_kinds();
std::span<const Mode> modes();
std::string_view name_of(RunMode run);

}  // namespace looplab
