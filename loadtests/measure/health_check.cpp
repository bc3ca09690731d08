#include "loadtests/measure/health_check.h"

#include <fmt/format.h>

#include "loadtests/results/result.h"
#include "server/loop/run_to_end.h"

namespace looplab::loadtests {
namespace {

constexpr int kMostRedirects = 10;
constexpr std::size_t kBodyRead = 10 * 1024;
constexpr Duration kTimeForFirstAnswer = 5s;

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

Task<Reply> ask_once(Loop& loop, Target target, Duration timeout, std::stop_token stop = {}) {
  Request request{target};
  request.target.headers.set({"Connection", "close"});
  request.target.headers.erase("Accept-Encoding");
  Message message = request.to_message();
  message.body_limit = kBodyRead;
  Client client{loop, target};
  Task<Reply> asking = client.ask(message, timeout);
  const std::stop_callback on_stop{stop, Callback{[&client] { client.hang_up(); }}};
  Reply reply = co_await asking;
  co_return reply;
}

Target trusting_anyone(Target target) {
  static const std::shared_ptr<SSL_CTX> unchecked = make_tls_context({.accepts_any = true});
  target.tls = unchecked;
  return target;
}

// Throws for an answer that says the URL is wrong, rather than that the server is unwell.
void check_url_is_right(const Target& target, const Reply& reply) {
  const std::string url = target.without_secrets();
  if (reply.failure == Failure::tls || reply.failure == Failure::malformed ||
      reply.failure == Failure::redirect_loop) {
    throw std::runtime_error{fmt::format("{} cannot be probed: {}", url, reply.cause)};
  }
  if (reply.status / 100 == 4 && reply.status != 429) {
    throw std::runtime_error{
        fmt::format("{} answers {}; name the health check with --health URL", url, reply.status)};
  }
}

// The user's trust applies first, since the kubelet would accept any certificate.
KubeletAnswer ask_first_time(const Target& target) {
  const auto directly = [&](Loop& loop) { return ask_once(loop, target, kTimeForFirstAnswer); };
  const auto following = [&](Loop& loop) {
    return ask_like_kubelet(loop, target, kTimeForFirstAnswer);
  };
  KubeletAnswer answer{run_to_end(directly), target};
  if (is_redirect(answer.reply.status)) answer = run_to_end(following);
  check_url_is_right(answer.reached, answer.reply);
  return answer;
}

}  // namespace

Task<KubeletAnswer> ask_like_kubelet(Loop& loop, Target target, Duration timeout,
                                     std::stop_token stop) {
  const Instant deadline = Clock::now() + timeout;
  for (int redirects = 0;; ++redirects) {
    if (target.tls) target = trusting_anyone(target);
    Reply reply = co_await ask_once(loop, target, deadline - Clock::now(), stop);
    std::optional<Target> next;
    if (is_redirect(reply.status) && !reply.location.empty()) {
      next = target.redirected(reply.location, {.accepts_any = true});
    }
    if (!next || next->host != target.host) co_return KubeletAnswer{reply, target};
    if (redirects == kMostRedirects) {
      reply = {.failure = Failure::redirect_loop,
               .cause = "it redirects more than 10 times",
               .ended = reply.ended};
      co_return KubeletAnswer{reply, target};
    }
    target = *next;
  }
}

HealthCheck find_health_check(const Target& target, const Trust& trust) {
  auto [reply, reached] = ask_first_time(target);
  if (reply.status == 0) {
    const bool may_want_tls = reply.failure == Failure::closed && !reached.tls;
    throw std::runtime_error{fmt::format("{} gave no answer, with no load: {}{}",
                                         reached.without_secrets(), reply.cause,
                                         may_want_tls ? "; if it serves TLS, write https://" : "")};
  }
  if (reached.tls) reached.tls = target.tls ? target.tls : make_tls_context(trust);
  return {target, reached};
}

bool is_healthy(const Target& target) { return is_success(ask_first_time(target).reply.status); }

}  // namespace looplab::loadtests
