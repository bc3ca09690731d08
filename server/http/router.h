#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <stop_token>

#include "server/http/reply.h"
#include "server/loop/task.h"

namespace looplab::http {

class Stream;

// A method, a path, and one of the three kinds of handler.
struct Route {
  std::string_view method = "GET";  // which takes HEAD too
  std::string path;                 // may end in "{name}", which stands for one segment

  // Answers in a few microseconds, so it needs no coroutine and is served even during shutdown.
  std::function<Reply(const Request&)> reply_now;
  // Takes its time. The request outlives the task. A stop means that the client has gone or the
  // server is closing, and the task should end soon.
  std::function<Task<Reply>(const Request&, std::stop_token)> reply_later;
  // Starts once the request's head has come, and reads the body or writes the reply in pieces.
  std::function<Task<>(const Request&, Stream&)> reply_streaming;

  // If set, is asked before the handler starts, and before a large body is read as well.
  std::function<std::optional<Reply>(const Request&)> refusal;

  // Such a route is refused to pages on other sites. Unless it streams, it is also stopped if its
  // client closes its side.
  bool burns_cpu = false;
  std::size_t max_body = SIZE_MAX;

  // Set by the router. Routes with one path share an id, and quick requests share this context.
  RouteId id{};
  std::shared_ptr<RequestContext> context;
};

//   router.add({.path = "/ping", .reply_now = [](const Request&) { return Reply{.body = "1"}; }});
class Router {
 public:
  Router();
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  void add(Route route);

  // A request that nothing takes gets a route that refuses it, with 404 or 405. All unknown paths
  // share one id, so labels stay few whatever clients send.
  const Route& find(const Request& request) const;

  const RouteNames& names() const { return names_; }

 private:
  Route named(Route route);
  Reply not_found() const;
  Reply method_not_allowed(std::string_view path) const;

  RouteNames names_;
  std::list<Route> routes_;
  std::list<Route> other_methods_;  // one for each path
  Route other_paths_;
};

}  // namespace looplab::http
