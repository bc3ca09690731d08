#include "loadtests/load/traffic.h"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <utility>

#include "common/text.h"
#include "loadtests/client/body_reader.h"
#include "loadtests/results/result.h"

namespace looplab::loadtests {
namespace {

std::size_t count_in(std::string_view text, std::string_view wanted) {
  std::size_t count = 0;
  for (auto at = text.find(wanted); at != std::string_view::npos; at = text.find(wanted, at + 1))
    ++count;
  return count;
}

// What one request has in place of the placeholders.
struct Values {
  std::string fill(std::string_view text) const {
    return replace_all(replace_all(text, kCounter, number), kToken, token);
  }

  // A piece never ends within a placeholder.
  std::string operator()(std::string_view& rest) const {
    std::size_t size = std::min(rest.size(), Request::kLargeBody);
    for (const std::string_view placeholder : {kCounter, kToken}) {
      const std::size_t from = size - std::min(size, placeholder.size() - 1);
      const std::size_t at = rest.substr(0, size + placeholder.size() - 1).find(placeholder, from);
      if (at != std::string_view::npos) size = at + placeholder.size();
    }
    return fill(std::exchange(rest, rest.substr(size)).substr(0, size));
  }

  std::string number;
  std::string token;
};

}  // namespace

std::string url_encoded(std::string_view text) {
  using boost::urls::encode, boost::urls::unreserved_chars;
  std::string encoded = encode(text, unreserved_chars);
  for (const std::string_view placeholder : {kCounter, kToken})
    encoded = replace_all(encoded, encode(placeholder, unreserved_chars), placeholder);
  return encoded;
}

std::set<int> Expectation::parse_statuses(std::string_view list) {
  std::set<int> parsed;
  for (const std::string_view word : split(list, ',')) {
    const std::optional<std::int64_t> status = parse_integer(trimmed(word), 200, 599);
    if (!status)
      throw std::runtime_error{"--expect-status takes statuses from 200 to 599, such as 200,503"};
    parsed.insert(static_cast<int>(*status));
  }
  return parsed;
}

bool Expectation::allows(int status) const {
  return statuses.empty() ? status / 100 == 2 || status == 304 : statuses.contains(status);
}

std::optional<std::string> Expectation::fault_in(const Reply& reply) const {
  if (reply.failure == Failure::timed_out) return kNeverAnswered;
  if (reply.failure != Failure::none) return std::string{name_of(reply.failure)};
  if (!allows(reply.status)) return "status " + std::to_string(reply.status);
  if (reply.has_graphql_errors) return kGraphqlErrors;
  if (refuses_graphql_errors && !BodyReader::can_decode(reply.content_encoding))
    return kUnexpectedBody;
  if (!body_text.empty() && !reply.has_text) return kUnexpectedBody;
  return std::nullopt;
}

Route::Route(std::string route_name, Request request, Expectation expectation)
    : name{std::move(route_name)},
      expected{std::move(expectation)},
      request_{std::move(request)},
      counters_in_body_{count_in(request_.body.view(), kCounter)},
      tokens_in_body_{count_in(request_.body.view(), kToken)},
      has_counter_{counters_in_body_ + count_in(request_.head(0), kCounter) > 0},
      has_token_{tokens_in_body_ + count_in(request_.head(0), kToken) > 0} {}

Request Route::with_secrets() const {
  Request request = request_;
  if (!token) return request;
  for (const std::string& value : token->every_value())
    request.target.headers.add({"Token", value});
  return request;
}

Message Route::next_message() {
  const std::size_t generation = has_token_ ? token->generation() : 0;
  if (unchanging_ && generation == generation_) return *unchanging_;
  const Values values{std::to_string(++sent_), has_token_ ? token->value() : ""};
  const Values in_url{values.number,
                      boost::urls::encode(values.token, boost::urls::unreserved_chars)};
  Request request = request_;
  request.target.path_and_query = in_url.fill(request.target.path_and_query);
  request.target.headers = {};
  for (const auto& [header, value] : request_.target.headers)
    request.target.headers.add({header, values.fill(value)});

  const std::string_view body = request_.body.view();
  const bool changes_body = counters_in_body_ + tokens_in_body_ > 0;
  const Headers::Header* type = request.target.headers.find("Content-Type");
  const bool is_form = type && type->value.ends_with("urlencoded") && !body.starts_with('{');
  if (changes_body && body.size() <= Request::kLargeBody)
    request.body = Body{(is_form ? in_url : values).fill(body)};
  Message message = request.to_message();
  if (changes_body && body.size() > Request::kLargeBody) {
    const std::size_t size = body.size() +
                             counters_in_body_ * (values.number.size() - kCounter.size()) +
                             tokens_in_body_ * (values.token.size() - kToken.size());
    message.bytes = std::make_shared<const std::string>(request.head(size));
    message.take_piece = values;
  }
  generation_ = generation;
  if (!has_counter_) unchanging_ = message;
  return message;
}

Task<Reply> Route::ask(Loop& loop, Client& client, Options options) {
  for (bool may_renew = has_token_ && !expected.allows(401);; may_renew = false) {
    Message message = next_message();
    const std::size_t generation = generation_;
    message.text_to_find = expected.body_text;
    message.finds_graphql_errors = expected.refuses_graphql_errors;
    message.wants_excerpt = options.wants_excerpt;
    message.read_rate = options.read_rate;
    Reply reply = co_await client.ask(std::move(message));
    if (reply.status != 401 || !may_renew) co_return reply;
    const bool has_new_token = co_await token->renew(loop, generation);
    if (!has_new_token || client.was_hung_up()) co_return reply;
  }
}

}  // namespace looplab::loadtests
