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
  if (route.reply_later) {
    if (server.shutting_down) return shutdown_refusal();
    const Limit<std::size_t>& limit = server.limits.max_connections;
    if (server.handlers.count() + server.limits.spare_connections() >= limit.value) {
      return error_reply(503, fmt::format("nearly all {} connections have a request running ({}); "
                                          "try again shortly",
                                          limit.value, limit.name));
    }
  }
  return route.refusal ? route.refusal(request) : std::nullopt;
}

Reply shutdown_refusal() { return error_reply(503, "the server is shutting down; try another"); }

Reply timeout_refusal(std::string_view what_was_late, const Limit<Duration>& limit) {
  return error_reply(
      408, fmt::format("{} {:g} s ({})", what_was_late, to_seconds(limit.value), limit.name));
}

}  // namespace looplab::http
