#include "server/http/router.h"

#include <fmt/format.h>

namespace looplab::http {
namespace {

constexpr std::string_view kPlaceholder = "{name}";

bool matches(std::string_view pattern, std::string_view path) {
  if (!pattern.ends_with(kPlaceholder)) return path == pattern;
  pattern.remove_suffix(kPlaceholder.size());
  return path.starts_with(pattern) && path.find('/', pattern.size()) == std::string_view::npos;
}

void open_account(Route& route) {
  route.account = std::make_shared<RequestContext>(RequestContext{route.path.c_str()});
}

}  // namespace

Router::Router() : unmatched_{.path = "(no such route)"} { open_account(unmatched_); }

const Route& Router::add(Route route) {
  open_account(routes_.emplace_back(std::move(route)));
  return routes_.back();
}

const Route& Router::find(std::string_view path) const {
  for (const Route& route : routes_) {
    if (matches(route.path, path)) return route;
  }
  return unmatched_;
}

std::optional<Reply> Router::refusal(const Route& route, const Request& request) const {
  if (&route == &unmatched_) {
    std::string message = "no such route; there are:";
    for (const Route& each : routes_) message.append(" ").append(each.path);
    return error_reply(404, message);
  }
  if (route.methods.find(request.method) == std::string_view::npos) {
    Reply reply = error_reply(405, fmt::format("{} takes only {}", route.path, route.methods));
    reply.add_header("Allow", route.methods);
    return reply;
  }
  if (route.burns_cpu && request.headers.is("sec-fetch-site", "cross-site")) {
    return error_reply(403,
                       "a page on another site may not start work here; "
                       "use curl, or this server's own page");
  }
  return std::nullopt;
}

}  // namespace looplab::http
