#include <fmt/format.h>

#include "handlers/job_runner.h"
#include "handlers/routes.h"

namespace looplab {

void add_job_routes(http::Router& router, monitor::Monitor& monitor, Runtime& runtime,
                    const JobResources& resources, std::size_t max_waiting) {
  for (const Mode& mode : modes()) {
    const auto runner = std::make_shared<JobRunner>(mode, runtime, max_waiting,
                                                    monitor.metrics.mode(mode.name), monitor.trace);
    for (const JobKind& kind : job_kinds()) {
      const http::Route& route = router.add({
          .path = fmt::format("/{}/{}", kind.name, mode.name),
          .reply_later =
              [runner, &kind, resources](const http::Request& request, std::stop_token stop) {
                if (request.body.size() > 0 &&
                    (request.method == "GET" || request.method == "HEAD")) {
                  throw http::Error{400, "a GET's body is not read; use the query, or POST"};
                }
                return runner->run(kind.make(request, resources), std::move(stop));
              },
          .refusal_if_full = [runner] { return runner->refusal_if_full(); },
          .methods = kind.methods,
          .burns_cpu = true,
          .max_body = kind.max_body,
      });
      monitor.metrics.declare_route(route.path.c_str());
    }
  }
}

}  // namespace looplab
