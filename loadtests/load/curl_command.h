#pragma once

#include <filesystem>
#include <vector>

#include "loadtests/load/traffic.h"

namespace looplab::loadtests {

// With what the comments above it say: @name, @expect-status and @expect-body.
struct CurlCommand {
  Request request;
  std::string name;
  Expectation expected;
};

// The requests that a file of curl commands would send. No shell and no curl is run. An option that
// would change a request and is not supported throws a LineError, and is never skipped.
//
// `trust` applies unless a command has its own. An @file that is not in the current directory is
// looked for in `directory`.
std::vector<CurlCommand> read_curl_commands(std::string_view script, const Trust& trust,
                                            const std::filesystem::path& directory);

// Throws unless it is a method.
std::string checked_method(std::string_view method);

}  // namespace looplab::loadtests
