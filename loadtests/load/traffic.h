#pragma once

#include <optional>
#include <set>
#include <vector>

#include "loadtests/client/client.h"
#include "loadtests/load/token.h"

namespace looplab::loadtests {

// In a URL, a header or a body, it becomes 1, 2, 3 and so on, so that no cache can hide the work.
inline constexpr std::string_view kCounter = "{{n}}";
inline constexpr std::string_view kToken = "{{token}}";

// Percent-encodes all but those two.
std::string url_encoded(std::string_view text);

// What a good reply to the load is.
struct Expectation {
  static std::set<int> parse_statuses(std::string_view list);  // throws unless it is like "200,503"

  bool allows(int status) const;

  // Why the reply is not good, in the words that a result counts failures by.
  std::optional<std::string> fault_in(const Reply& reply) const;

  std::set<int> statuses;  // if there are none, any 2xx or 304
  std::string body_text;
  bool refuses_graphql_errors = false;
};

// One route of the load: what to send to it, and what should come back.
class Route {
 public:
  Route(std::string route_name, Request request, Expectation expectation = {});

  const Request& request() const { return request_; }
  void find_address() { request_.target.find_address(); }
  bool counts_up() const { return has_counter_; }
  bool needs_token() const { return has_token_; }
  Request with_secrets() const;  // and so with every token that it may have sent

  // It tries a new token if the reply is a 401.
  struct Options {
    bool wants_excerpt = false;
    double read_rate = 0;
  };
  Task<Reply> ask(Loop& loop, Client& client, Options options);

  std::string name;
  Expectation expected;
  std::shared_ptr<Token> token;

 private:
  Message next_message();

  Request request_;
  std::size_t counters_in_body_;
  std::size_t tokens_in_body_;
  bool has_counter_;
  bool has_token_;
  std::optional<Message> unchanging_;  // until the token changes
  std::size_t generation_ = 0;         // of that token
  std::uint64_t sent_ = 0;
};

}  // namespace looplab::loadtests
