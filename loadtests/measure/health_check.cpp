#include "loadtests/measure/health_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/text.h"
#include "loadtests/results/result.h"
#include "server/loop/run_to_end.h"

namespace looplab::loadtests {
namespace {

constexpr int kMostRedirects = 9;
constexpr std::size_t kBodyRead = 10 * 1024;
constexpr Duration kTimeForFirstAnswer = 5s;

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

Task<Reply> ask_once(Loop& loop, Target target, Duration timeout, std::stop_token stop) {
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

std::string doubt_about(const Target& named, const KubeletAnswer& answer) {
  const std::string url = named.without_secrets();
  const std::string path = lower_case(answer.reached.path());
  const bool was_moved = answer.reached.path() != named.path();
  const auto is_in_path = [&](const char* word) { return path.find(word) != std::string::npos; };
  if (answer.reply.status / 100 == 3) {
    return url +
           " only redirects to another host, so the probe never reaches a check; give --health the "
           "real one";
  }
  if (was_moved &&
      std::ranges::any_of(std::array{"login", "signin", "sign-in", "sign_in", "auth", "sso"},
                          is_in_path)) {
    return fmt::format(
        "{} redirects to {}, so the probe never reaches the check; exempt it from signing in", url,
        answer.reached.path());
  }
  if (answer.reply.is_from_cache)
    return url + " is answered by a cache; give --health the server's own address";
  return "";
}

KubeletAnswer ask_first_time(const Target& target) {
  KubeletAnswer answer =
      run_to_end([&](Loop& loop) { return ask_like_kubelet(loop, target, kTimeForFirstAnswer); });
  const Failure failure = answer.reply.failure;
  if (failure == Failure::tls || failure == Failure::malformed ||
      failure == Failure::redirect_loop) {
    throw std::runtime_error{fmt::format("{} cannot be probed: {}",
                                         answer.reached.without_secrets(), answer.reply.cause)};
  }
  return answer;
}

}  // namespace

Task<KubeletAnswer> ask_like_kubelet(Loop& loop, Target target, Duration timeout,
                                     std::stop_token stop) {
  const Instant deadline = Clock::now() + timeout;
  for (int redirects = 0;; ++redirects) {
    Reply reply = co_await ask_once(loop, target, deadline - Clock::now(), stop);
    std::optional<Target> next;
    if (is_redirect(reply.status) && !reply.location.empty()) {
      next = target.redirected(reply.location);
    }
    if (!next || next->host != target.host) co_return KubeletAnswer{reply, target};
    if (redirects == kMostRedirects) {
      reply = {.failure = Failure::redirect_loop,
               .cause = "it redirects 10 times, at which the kubelet gives up",
               .ended = reply.ended};
      co_return KubeletAnswer{reply, target};
    }
    target = *next;
  }
}

HealthCheck find_health_check(const Target& target) {
  auto [reply, reached] = ask_first_time(target);
  if (reply.status == 0) {
    const bool may_want_tls = reply.failure == Failure::closed && !reached.tls;
    throw std::runtime_error{fmt::format("{} gave no answer, with no load: {}{}",
                                         reached.without_secrets(), reply.cause,
                                         may_want_tls ? "; if it serves TLS, write https://" : "")};
  }
  if (reply.status / 100 == 4 && reply.status != 429) {
    throw std::runtime_error{fmt::format("{} answers {}; name the health check with --health URL",
                                         reached.without_secrets(), reply.status)};
  }
  return {target, reached, doubt_about(target, {reply, reached})};
}

bool is_listening(Target& target) {
  try {
    target.find_address();
    return true;
  } catch (const CannotConnect&) {
    return false;
  }
}

int status_of_health(const Target& target) { return ask_first_time(target).reply.status; }

}  // namespace looplab::loadtests
