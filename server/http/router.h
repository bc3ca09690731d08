#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <stop_token>

#include "server/http/reply.h"
#include "server/loop/task.h"

namespace looplab::http {

// A route has one of the two kinds of handler.
struct Route {
  std::string path;  // may end in "{name}", which stands for one segment

  // Answers in a few microseconds, so it needs no coroutine and is served even during shutdown.
  std::function<Reply(const Request&)> reply_now;
  // Takes its time. The request outlives the task. A stop means that the client has gone or the
  // server is closing, and the task should end soon.
  std::function<Task<Reply>(const Request&, std::stop_token)> reply_later;

  // If set, is asked before `reply_later`, and before a large body is read as well.
  std::function<std::optional<Reply>()> refusal_if_full;

  std::string_view methods = "GET, HEAD";
  bool burns_cpu = false;  // and so is refused to pages on other sites
  std::size_t max_body = SIZE_MAX;

  std::shared_ptr<RequestContext>
      account;  // set by the router; shared by the route's quick requests
};

class Router {
 public:
  Router();
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  const Route& add(Route route);

  // A path that matches nothing gets one shared route, so labels stay few whatever clients send.
  const Route& find(std::string_view path) const;

  // The 404, 405 or 403 for a request that its route does not take.
  std::optional<Reply> refusal(const Route& route, const Request& request) const;

 private:
  std::deque<Route> routes_;  // a deque, because accounts point at the paths
  Route unmatched_;
};

}  // namespace looplab::http
