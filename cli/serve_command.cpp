#include <memory>

#include "cli/commands.h"
#include "cli/serve.h"

namespace looplab::cli {
namespace {

// So that a refusal tells the operator which flag to change.
template <class T>
const char* named(http::Limit<T>& limit, const char* flag) {
  limit.name = flag;
  return flag;
}

}  // namespace

Action define_serve(Flags& flags) {
  const auto options = std::make_shared<ServeOptions>();
  http::Limits& limits = options->limits;

  flags.text("--host", options->host, "Address to listen on");
  flags.number("--port", options->port, {0, 65535}, "Port to listen on; 0 picks a free one");
  flags.number("--workers", options->workers, {1, 1024}, "Threads for the worker mode");
  flags.number("--queue", options->max_waiting, {0, 1'000'000}, "Jobs waiting, per mode");
  flags.duration("--stall-threshold", options->stall_threshold, "A turn this long is a stall");
  flags.duration("--grace", options->grace, "How long jobs may run on after SIGTERM",
                 Flags::Zero::allowed);
  flags.toggle("--no-monitor", options->without_monitor, "Serve without measuring the loop");

  flags.size(named(limits.max_head, "--max-head"), limits.max_head.value, "Largest request head");
  flags.duration(named(limits.head_timeout, "--head-timeout"), limits.head_timeout.value,
                 "Time to send a whole head");
  flags.size(named(limits.max_body, "--max-body"), limits.max_body.value, "Largest request body");
  flags.size(named(limits.max_stream, "--max-stream"), limits.max_stream.value,
             "Largest body to /json/stream");
  flags.duration(named(limits.body_timeout, "--body-timeout"), limits.body_timeout.value,
                 "Longest silence in a body or reply");
  flags.size(named(limits.max_bodies, "--max-bodies"), limits.max_bodies.value,
             "All bodies held at once");
  flags.size(named(limits.max_unsent, "--max-unsent"), limits.max_unsent.value,
             "Downloads held whole; also, other unsent replies");
  flags.number("--max-json-depth", options->max_json_depth, {1, 4096}, "Deepest JSON nesting");
  flags.number(named(limits.max_connections, "--max-connections"), limits.max_connections.value,
               {2, 1'000'000}, "Open connections");
  flags.duration(named(limits.idle_timeout, "--idle-timeout"), limits.idle_timeout.value,
                 "How long an idle connection is kept");
  flags.number("--max-lessons", options->max_lessons, {1, 64}, "Lessons running at once");

  return [options] {
    serve(*options);
    return ExitStatus::ok;
  };
}

}  // namespace looplab::cli
