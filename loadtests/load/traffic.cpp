#include "loadtests/load/traffic.h"

#include "common/text.h"
#include "loadtests/results/result.h"

namespace looplab::loadtests {

bool Expectation::allows(int status) const {
  return statuses.empty() ? status / 100 == 2 || status == 304 : statuses.contains(status);
}

std::optional<std::string> Expectation::fault_in(const Reply& reply) const {
  if (reply.failure == Failure::timed_out) return kNeverAnswered;
  if (reply.failure != Failure::none) return std::string{name_of(reply.failure)};
  if (!allows(reply.status)) return "status " + std::to_string(reply.status);
  if (!body_text.empty() && !reply.has_text) return kUnexpectedBody;
  return std::nullopt;
}

Route::Route(std::string route_name, Request request)
    : name{std::move(route_name)}, request_{std::move(request)} {
  const Message message = request_.to_message();
  if (message.bytes->find(kCounter) == std::string::npos) unchanging_ = message;
}

Message Route::next_message(const Expectation& expected) {
  const auto numbered = [this] {
    const std::string number = std::to_string(++sent_);
    Request request{request_.target, request_.method, replace_all(request_.body, kCounter, number)};
    request.target.path_and_query = replace_all(request.target.path_and_query, kCounter, number);
    request.target.headers = {};
    for (const auto& [header, value] : request_.target.headers) {
      request.target.headers.add({header, replace_all(value, kCounter, number)});
    }
    return request.to_message();
  };
  Message message = unchanging_ ? *unchanging_ : numbered();
  message.text_to_find = expected.body_text;
  return message;
}

}  // namespace looplab::loadtests
