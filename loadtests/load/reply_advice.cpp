#include "loadtests/load/reply_advice.h"

#include <fmt/format.h>

#include "common/text.h"
#include "loadtests/client/body_reader.h"

namespace looplab::loadtests {
namespace {

constexpr std::string_view kTokenAdvice =
    "give a fresh token or cookie, as with -H 'Authorization: Bearer ...'";

std::string advice_for(const Request& request, const Reply& reply) {
  const int status = reply.status;
  if (status / 100 == 3)
    return fmt::format("load that URL instead, or if it is a sign-in, {}", kTokenAdvice);
  if (status == 401 || status == 403 || status == 419) return std::string{kTokenAdvice};
  if (status == 404) return "check the path, and the method (-X POST)";
  if (status == 405) {
    return "give the method with -X" +
           (reply.allow.empty() ? "" : "; it takes " + printable(reply.allow));
  }
  if (status == 429) return "lift the server's rate limit for this test";
  if (status / 100 == 4 || status / 100 == 5) {
    return request.body.view().empty()
               ? "send what it needs with -X and --body FILE, and see the server's log"
               : "check the --body and its Content-Type, and see the server's log";
  }
  return "check the request";
}

std::string destination_of(const Request& request, const Reply& reply) {
  if (reply.status / 100 != 3 || reply.location.empty()) return "";
  const std::optional<Target> target = request.target.redirected(reply.location);
  if (!target) return "";
  const bool is_near = target->origin() == request.target.origin();
  return ", a redirect to " + (is_near ? "" : target->origin()) + target->path();
}

}  // namespace

std::string explain_bad_reply(const Request& request, const Reply& reply,
                              const Expectation& expected) {
  if (reply.failure == Failure::timed_out && reply.is_event_stream)
    return "the reply never ended; it is an event stream, so leave this route out";
  if (reply.failure == Failure::timed_out) {
    return fmt::format("no reply ended in time, as {}; if it is only slow, raise --patience",
                       reply.cause);
  }
  if (reply.failure != Failure::none) return reply.cause;
  if (!expected.allows(reply.status)) {
    return fmt::format(
        "it got only a {0}{1}; {2}. If a {0} is right, add --expect-status {0}, or # "
        "@expect-status {0} above its command",
        reply.status, destination_of(request, reply), advice_for(request, reply));
  }
  if (reply.has_graphql_errors)
    return "its reply held GraphQL errors; check its query and its token";
  if (!BodyReader::can_decode(reply.content_encoding)) {
    return fmt::format(
        "its reply is compressed with {}, which looplab cannot search; add "
        "-H 'Accept-Encoding: gzip'",
        printable(reply.content_encoding));
  }
  return fmt::format(
      "it got a {} without the text of --expect-body; check the request and its token",
      reply.status);
}

}  // namespace looplab::loadtests
