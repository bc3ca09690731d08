#include "cli/serve.h"

#include <fmt/format.h>
#include <malloc.h>

#include <cstdlib>

#include "cli/shutdown_signals.h"
#include "common/descriptors.h"
#include "common/log.h"
#include "common/text.h"
#include "handlers/routes.h"
#include "server/http/server.h"
#include "server/http/stream.h"
#include "server/loop/shared_pool.h"
#include "workers/jobs/file.h"

namespace looplab::cli {
namespace {

// Out of descriptors, libuv drops new clients without a word, so connections stay below that.
std::size_t connections_that_fit(const ServeOptions& options) {
  const std::size_t reserved = 24 + 6 * options.max_lessons;  // each lesson has a loop
  const std::size_t descriptors = raise_descriptor_limit();
  if (descriptors < reserved + 2) {
    throw std::runtime_error{fmt::format(
        "only {} files may be open, and serving needs more than {}; raise it with ulimit -n",
        descriptors, reserved)};
  }
  return std::min(options.limits.max_connections.value, descriptors - reserved);
}

void announce(const Address& address, const ServeOptions& options, std::size_t max_connections) {
  const std::string url = fmt::format("http://{}:{}", address.host(), address.port());
  log_to(STDOUT_FILENO, "looplab is listening on " + url);
  if (max_connections < options.limits.max_connections.value) {
    log_line("looplab: ulimit -n leaves room for only {} connections", max_connections);
  }
  if (!address.is_loopback()) {
    log_line("{}", wrapped("Warning: this address is not loopback, and there is no authentication. "
                           "Anyone who can reach it can freeze this server, keep every core busy, "
                           "fill its memory limit with bodies, and read its metrics and trace."));
  }
  log_line(
      "\n{1}\n"
      "  curl '{0}/spin/sync?ms=3000' &    # blocks the loop for 3 s\n"
      "  curl {0}/health                   # waits for it\n"
      "  curl '{0}/spin/worker?ms=3000' &  # the same work, off the loop",
      url, options.without_monitor ? "Try:" : "Open that address in a browser, or try:");
}

void tune_process() {
  // libuv 1.45 to 1.48 would send file I/O through io_uring, and hide what a full pool does to it.
  setenv("UV_USE_IO_URING", "0", /*overwrite=*/0);
  // Give each block of a body, and each piece of a reply, a mapping of its own. Left to adapt,
  // glibc would move them to its heap, and keep hundreds of megabytes or release them in one
  // unlucky free.
  mallopt(M_MMAP_THRESHOLD, http::Stream::kPieceSize);
  // glibc takes a piece from spare heap before it maps one. With the default spare, of two pieces,
  // the heap keeps growing and is not given back. Leave room for one, which is reused.
  mallopt(M_TOP_PAD, http::Stream::kPieceSize * 3 / 2);
}

http::Server listen(Loop& loop, const http::Router& router, const Address& address,
                    const http::Limits& limits) {
  try {
    return {loop, router, address, limits};
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::address_in_use) throw;
    throw std::runtime_error{
        fmt::format("{}; stop what uses it, or pick another --port", error.what())};
  }
}

}  // namespace

void serve(const ServeOptions& options) try {
  tune_process();
  start_log();
  http::Limits limits = options.limits;
  limits.max_connections.value = connections_that_fit(options);
  const Address address = resolve(options.host, options.port).front();
  const ScratchFile file{file_job_content()};

  Loop loop;
  http::Router router;
  monitor::Monitor monitor{loop, router.names()};
  Runtime runtime{loop, options.workers};
  ThreadPool lesson_threads{loop, options.max_lessons, "lesson"};
  http::Server server = listen(loop, router, address, limits);

  add_health_routes(router, monitor, file);
  const JobResources resources{file, options.max_json_depth};
  add_job_routes(router, monitor, runtime, resources, options.max_waiting);
  add_stream_routes(router, resources);
  add_lesson_routes(router, lesson_threads);
  if (!options.without_monitor) {
    add_monitor_routes(router, monitor, [&server] {
      return monitor::ServerGauges{server.connection_count(), server.body_bytes_held(),
                                   server.reply_bytes_held(), server.reply_bytes_reserved()};
    });
    add_dashboard_routes(router, options.max_waiting);
    monitor.watch(options.stall_threshold);
    server.observe([&monitor](RouteId route, int status, Duration took) {
      monitor.metrics.add_request(route, status, took);
    });
  }

  const auto shut_down = [&] {
    server.shut_down(options.grace);
    log_line("looplab: shutting down; jobs have {:g} s, or signal again to stop now",
             to_seconds(options.grace));
  };
  const ShutdownSignals signals{loop, server.shutting_down(), shut_down};
  start_shared_pool(loop);
  announce(server.address(), options, limits.max_connections.value);
  loop.run([] {});
} catch (const std::system_error& error) {
  if (error.code() != std::errc::resource_unavailable_try_again) throw;
  throw std::runtime_error{
      "cannot start the server's threads; raise ulimit -v or ulimit -u, or lower --workers"};
}

}  // namespace looplab::cli
