#pragma once

#include <optional>
#include <set>
#include <vector>

#include "loadtests/client/reply.h"
#include "loadtests/client/request.h"

namespace looplab::loadtests {

// In a URL, a header or a body, it becomes 1, 2, 3 and so on, so that no cache can hide the work.
inline constexpr std::string_view kCounter = "{{n}}";

// What a good reply to the load is.
struct Expectation {
  bool allows(int status) const;

  // Why the reply is not good, in the words that a result counts failures by.
  std::optional<std::string> fault_in(const Reply& reply) const;

  std::set<int> statuses;  // if there are none, any 2xx or 304
  std::string body_text;
};

// One route of the load: what to send to it.
class Route {
 public:
  Route(std::string route_name, Request request);

  const Request& request() const { return request_; }
  void find_address() { request_.target.find_address(); }
  bool counts_up() const { return !unchanging_; }
  Message next_message(const Expectation& expected);

  std::string name;

 private:
  Request request_;
  std::optional<Message> unchanging_;
  std::uint64_t sent_ = 0;
};

}  // namespace looplab::loadtests
