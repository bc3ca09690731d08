#include "cli/metrics_server.h"

#include <future>

#include "common/text.h"
#include "server/http/server.h"
#include "server/loop/inbox.h"
#include "server/monitor/prometheus.h"

namespace looplab::cli {
namespace {

void serve_metrics(const Address& address, const std::function<std::string()>& read,
                   std::promise<Address>& listening, const std::stop_token& stop) {
  Loop loop;
  http::Router router;
  const auto reply = [&](const http::Request&) {
    return http::Reply{.body = read(), .content_type = monitor::kPrometheusType};
  };
  router.add({.path = "/metrics", .reply_now = reply, .max_body = 0});
  // It shares the program's memory limit, and its own descriptors with the agents.
  http::Limits limits;
  limits.max_connections.value = 32;
  limits.max_unsent.value = limits.max_bodies.value = 4 * http::kMiB;
  http::Server server{loop, router, address, limits};

  Inbox inbox{loop};
  CallbackQueue::Node message;
  inbox.expect();
  const std::stop_callback on_stop{stop,
                                   [&] { inbox.post(message, [&] { server.shut_down(0s); }); }};
  listening.set_value(server.address());
  loop.run();  // which lets no exception out
}

}  // namespace

HostAndPort parse_host_and_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto port = parse_integer(text.substr(colon + 1), 0, UINT16_MAX);
  if (colon == 0 || colon == std::string_view::npos || !port) {
    throw std::runtime_error{
        "--metrics takes HOST:PORT, such as 127.0.0.1:9464, or 0.0.0.0:9464 in a container"};
  }
  return {std::string{text.substr(0, colon)}, static_cast<std::uint16_t>(*port)};
}

MetricsServer::MetricsServer(const HostAndPort& place, std::function<std::string()> read) {
  const Address address = resolve(place.host, place.port).front();
  std::promise<Address> promise;
  std::future<Address> listening = promise.get_future();
  thread_ = std::jthread{[address, read = std::move(read),
                          promise = std::move(promise)](const std::stop_token& stop) mutable {
    try {
      serve_metrics(address, read, promise, stop);
    } catch (const std::exception&) {
      promise.set_exception(std::current_exception());
    }
  }};
  address_ = listening.get();
}

}  // namespace looplab::cli
