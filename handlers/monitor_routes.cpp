#include "common/in_flight.h"
#include "handlers/parameters.h"
#include "handlers/routes.h"
#include "server/loop/awaitables.h"
#include "server/monitor/prometheus.h"

namespace looplab {
namespace {

using monitor::Monitor;

// A stall is recorded when its turn ends, and this request may have been read within that turn.
Task<> let_this_turn_end() {
  co_await immediate(Loop::current());
  co_await immediate(Loop::current());
}

// These two take a while to write, so they wait for a slice: a crowd of scrapers is no stall.
Task<http::Reply> stalls(const Monitor& monitor, Slicer& slicer) {
  co_await let_this_turn_end();
  co_await slicer.next_slice({});
  co_return http::Reply{.body = monitor.stalls.to_json(monitor.names)};
}

Task<http::Reply> metrics(const Monitor& monitor, Slicer& slicer,
                          const std::function<monitor::ServerGauges()>& read_gauges) {
  co_await let_this_turn_end();
  co_await slicer.next_slice({});
  co_return http::Reply{.body = monitor.metrics.to_prometheus(read_gauges()),
                        .content_type = monitor::kPrometheusType};
}

Task<http::Reply> trace(Monitor& monitor, InFlight& traces, Duration last) {
  if (traces.count() == 4) throw http::Error{503, "4 traces are being written; try again shortly"};
  const auto writing = traces.enter();
  co_await let_this_turn_end();
  http::Reply reply;
  reply.body = co_await monitor.trace.to_json(Loop::current(), monitor.stalls.stalls(), last);
  co_return reply;
}

Duration trace_window(const http::Request& request) {
  constexpr std::int64_t kOneYear = 365LL * 24 * 3600 * 1000;
  Parameters given{"last_ms"};
  return 1ms * given.add_form(request.query()).integer("last_ms", kOneYear, 1, kOneYear);
}

}  // namespace

void add_monitor_routes(http::Router& router, Monitor& monitor,
                        std::function<monitor::ServerGauges()> read_gauges) {
  const auto slicer = std::make_shared<Slicer>(Loop::current());
  const auto traces = std::make_shared<InFlight>();
  router.add({
      .path = "/stalls",
      .reply_later = [&monitor, slicer](auto&&...) { return stalls(monitor, *slicer); },
  });
  router.add({
      .path = "/metrics",
      .reply_later = [&monitor, slicer, read_gauges = std::move(read_gauges)](
                         auto&&...) { return metrics(monitor, *slicer, read_gauges); },
  });
  router.add({
      .path = "/trace",
      .reply_later =
          [&monitor, traces](const http::Request& request, const std::stop_token&) {
            return trace(monitor, *traces, trace_window(request));
          },
  });
}

}  // namespace looplab
