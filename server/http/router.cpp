#include "server/http/router.h"

#include <fmt/format.h>

namespace looplab::http {
namespace {

constexpr std::string_view kPlaceholder = "{name}";

inline bool matches(std::string_view pattern, std::string_view path) {
  if (!pattern.ends_with('}')) return path == pattern;  // a brace is legal in no real path
  pattern.remove_suffix(kPlaceholder.size());
  return path.starts_with(pattern) && path.find('/', pattern.size()) == std::string_view::npos;
}

}  // namespace

Router::Router()
    : other_paths_{named({.path = "(no such route)",
                          .refusal = [this](const Request&) { return not_found(); }})} {}

void Router::add(Route route) {
  if (std::ranges::count(other_methods_, route.path, &Route::path) == 0) {
    const auto refusal = [this, path = route.path](const Request&) {
      return method_not_allowed(path);
    };
    other_methods_.push_back(named({.path = route.path, .refusal = refusal}));
  }
  routes_.push_back(named(std::move(route)));
}

Route Router::named(Route route) {
  route.id = names_.add(route.path);
  route.context = std::make_shared<RequestContext>(RequestContext{route.id});
  return route;
}

const Route& Router::find(const Request& request) const {
  const std::string_view method = request.method == "HEAD" ? "GET" : request.method;
  const std::string_view path = request.path();
  for (const Route& route : routes_) {
    if (matches(route.path, path) && route.method == method) return route;
  }
  for (const Route& route : other_methods_) {
    if (matches(route.path, path)) return route;
  }
  return other_paths_;
}

Reply Router::not_found() const {
  std::string message = "no such route; there are:";
  for (const Route& route : other_methods_) message.append(" ").append(route.path);
  return error_reply(404, message);
}

Reply Router::method_not_allowed(std::string_view path) const {
  std::string allowed;
  for (const Route& route : routes_) {
    if (route.path != path) continue;
    allowed.append(allowed.empty() ? "" : ", ");
    allowed.append(route.method == "GET" ? "GET, HEAD" : route.method);
  }
  Reply reply = error_reply(405, fmt::format("{} takes only {}", path, allowed));
  reply.add_header("Allow", allowed);
  return reply;
}

}  // namespace looplab::http
