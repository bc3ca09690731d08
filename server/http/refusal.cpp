#include "server/http/refusal.h"

#include <fmt/format.h>

namespace looplab::http {

std::optional<Reply> refusal_of(const Request& request, const Route& route,
                                const ServerState& server) {
  if (route.burns_cpu && request.headers.is("sec-fetch-site", "cross-site")) {
    return error_reply(403,
                       "a page on another site may not start work here; "
                       "use curl, or this server's own page");
  }
  if (route.reply_later || route.reply_streaming) {
    if (server.shutting_down) return shutdown_refusal();
    const auto& [connections, name] = server.limits.max_connections;
    // A stream lasts as long as its client likes, so streams must leave room for other handlers.
    const std::size_t most =
        route.reply_streaming ? connections / 2 : connections - server.limits.spare_connections();
    if (server.handlers.count() >= most) {
      return error_reply(503, fmt::format("{} of the {} connections have a request running ({}); "
                                          "try again shortly",
                                          most, connections, name));
    }
  }
  return route.refusal ? route.refusal(request) : std::nullopt;
}

Reply shutdown_refusal() { return error_reply(503, "the server is shutting down; try another"); }

Error head_timeout_error(const Limits& limits) {
  const auto& [time, name] = limits.head_timeout;
  return {408, fmt::format("the request head was not complete within {:g} s ({})", to_seconds(time),
                           name)};
}

Error body_timeout_error(const Limits& limits) {
  const auto& [time, name] = limits.body_timeout;
  return {408, fmt::format("the body was silent for {:g} s ({})", to_seconds(time), name)};
}

}  // namespace looplab::http
