#include <fmt/format.h>

#include <array>

#include "handlers/routes.h"
#include "server/loop/awaitables.h"
#include "server/loop/shared_pool.h"

namespace looplab {
namespace {

http::Reply health(monitor::Monitor& monitor, const http::Request& request) {
  if (!monitor.is_watching()) return {.constant_body = "{\"status\": \"ok\"}\n"};
  const monitor::Wait wait = monitor.wait_of_request_on(request.socket);
  // Nearly every reply is this one, and formatting it would cost more than the measuring does.
  if (wait.time == 0ms) {
    return {.constant_body = "{\"status\": \"ok\", \"waited_ms\": 0, \"blocked_by\": null}\n"};
  }
  return {.body =
              fmt::format("{{\"status\": \"ok\", \"waited_ms\": {:.0f}, \"blocked_by\": {}}}\n",
                          to_ms(wait.time), monitor::blame_json(wait.blocked_by, monitor.names))};
}

// File I/O goes through the shared pool, so this waits behind whatever fills it.
Task<http::Reply> ready(const ScratchFile& file, std::stop_token stop) {
  std::array<char, 64> bytes{};
  ssize_t result = 0;
  Promise read;
  read_file(Loop::current(), file.descriptor(), bytes, stop, [&](ssize_t count) {
    result = count;
    read.resolve();
  });
  co_await read;
  if (result >= 0) co_return http::Reply{.body = "{\"status\": \"ready\"}\n"};
  co_return http::error_reply(503, fmt::format("not ready: reading a file failed: {}",
                                               uv_strerror(static_cast<int>(result))));
}

}  // namespace

void add_health_routes(http::Router& router, monitor::Monitor& monitor, const ScratchFile& file) {
  router.add({
      .path = "/health",
      .reply_now = [&monitor](const http::Request& request) { return health(monitor, request); },
  });
  router.add({
      .path = "/ready",
      .reply_later = [&file](const http::Request&,
                             std::stop_token stop) { return ready(file, std::move(stop)); },
  });
}

}  // namespace looplab
