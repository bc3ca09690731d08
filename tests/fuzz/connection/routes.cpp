#include "tests/fuzz/connection/routes.h"

#include <fmt/format.h>

namespace looplab::fuzz {
namespace {

constexpr std::size_t kLargeReply = 40'000;
constexpr std::size_t kPieceSize = 7000;

http::Reply reply_now(const http::Request& request) {
  if (request.path().ends_with("throws")) throw 42;
  if (request.path().ends_with("refuses")) throw http::Error{400, "refused"};
  return {.body = answer(request.path(), request.query(), request.body.size())};
}

Exchange bad_exchange(Random& random) {
  const auto [request, status] = random.pick<std::pair<std::string, int>>({
      {"nonsense\r\n\r\n", 400},
      {"GET /now/small HTTP/1.1\nHost: a\n\n", 400},
      {"BREW /now/small HTTP/1.1\r\nHost: a\r\n\r\n", 501},
      {"GET /" + std::string(5000, 'a') + " HTTP/1.1\r\n\r\n", 414},
      {"GET / HTTP/1.1\r\nA: " + std::string(5000, 'a') + "\r\n\r\n", 431},
      {"POST /now/small HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999999\r\n\r\n", 413},
      {"POST /nope HTTP/1.1\r\nHost: a\r\nContent-Length: 99999\r\n\r\n", 404},
      {"POST /now/small HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nabc", 400},
      {"POST /paced/small HTTP/1.1\r\nHost: a\r\nContent-Length: 999999999999\r\n\r\n", 413},
      {"POST /paced/small HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nabc", 400},
      {"POST /paced/small HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
       "0\r\nContent-Length: 1\r\n\r\n",
       400},
      {"POST /paced/unread HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nbb", 400},
  });
  return {.request = request, .status = status, .is_last = true};
}

std::string framed_body(Random& random, std::size_t size) {
  const std::string body(size, 'b');
  const char* expect = random.one_in(4) ? "Expect: 100-continue\r\n" : "";
  if (random.one_in(2)) return fmt::format("{}Content-Length: {}\r\n\r\n{}", expect, size, body);
  return fmt::format("{}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n0\r\n{}\r\n\r\n", expect,
                     size, body, random.pick({"Sum: 1", "Connection: close"}));
}

}  // namespace

std::string answer(std::string_view path, std::string_view tag, std::size_t body_size) {
  std::string text = fmt::format("{} {}", tag, body_size);
  while (path.ends_with("large") && text.size() < kLargeReply) text += std::to_string(text.size());
  return text;
}

Exchange random_exchange(Random& random, const std::string& tag) {
  if (random.one_in(25)) return bad_exchange(random);
  if (random.one_in(60)) {
    return {.request = "GET /paced/cut HTTP/1.1\r\nHost: a\r\n\r\n", .is_cut_short = true};
  }
  const std::string kind =
      random.pick({"now", "now", "now", "later", "job", "eager", "paced", "unpaced"});
  const std::string name = random.pick({"small", "small", "small", "large", "throws", "refuses"});
  const std::string method = random.pick({"GET", "GET", "GET", "HEAD", "POST", "DELETE"});
  const std::string path = fmt::format("/{}/{}", kind, name);
  const std::size_t body_size = method == "POST" ? random.pick({1, 9, 900, 70'000, 300'000}) : 0;
  const bool is_last = random.one_in(15);
  return {
      .request = fmt::format("{} {}?{} HTTP/1.1\r\nHost: a\r\n{}{}", method, path, tag,
                             is_last ? "Connection: close\r\n" : "",
                             body_size > 0 ? framed_body(random, body_size) : "\r\n"),
      .status = method == "DELETE"  ? 405
                : name == "throws"  ? 500
                : name == "refuses" ? 400
                                    : 200,
      .body = method == "HEAD" ? "" : answer(path, tag, body_size),
      .is_head = method == "HEAD",
      .is_last = is_last,
      .burns_cpu = kind == "job",
  };
}

Routes::Routes(Loop& loop) : loop_{loop}, slicer_{loop} {
  const auto later = [this](const http::Request& request, std::stop_token stop) {
    return reply_later(request, std::move(stop));
  };
  // Throws before any coroutine has started, as a handler that checks its parameters does.
  const auto eager = [later](const http::Request& request, std::stop_token stop) {
    reply_now(request);
    return later(request, std::move(stop));
  };
  for (const std::string_view method : {"GET", "POST"}) {
    router.add({.method = method, .path = "/now/{name}", .reply_now = reply_now});
    router.add({.method = method, .path = "/later/{name}", .reply_later = later});
    router.add({.method = method, .path = "/job/{name}", .reply_later = later, .burns_cpu = true});
    router.add({.method = method, .path = "/eager/{name}", .reply_later = eager});
    for (const char* path : {"/paced/{name}", "/unpaced/{name}"}) {
      router.add({.method = method,
                  .path = path,
                  .reply_streaming = std::bind_front(&Routes::reply_streaming, this),
                  .burns_cpu = true});
    }
  }
}

void Routes::release_one() {
  if (held_.empty()) return;
  held_.front().resolve();
  held_.splice(held_.end(), held_, held_.begin());
}

Task<http::Reply> Routes::reply_later(const http::Request& request, std::stop_token stop) {
  const auto running = handlers.enter();
  if (request.path().starts_with("/later/")) {
    co_await timeout(loop_, 2ms);
    co_await slicer_.next_slice(stop);
  } else if (request.path().starts_with("/job/")) {
    const auto released = held_.emplace(held_.end());
    Promise& promise = *released;
    {
      const std::stop_callback on_stop{stop, Callback{[&promise] { promise.resolve(); }}};
      co_await promise;
    }
    held_.erase(released);
  }
  co_return reply_now(request);
}

Task<> Routes::reply_streaming(const http::Request& request, http::Stream& stream) {
  const auto running = handlers.enter();
  if (request.path().ends_with("unread")) throw http::Error{400, "refused before its body"};
  std::size_t body_size = 0;
  for (bool has_more = true; has_more;) {
    const std::string piece = co_await stream.read();
    require(piece.find_first_not_of('b') == std::string::npos, "a stream reads only its body");
    body_size += piece.size();
    has_more = !piece.empty();
  }
  reply_now(request);
  const std::string text = answer(request.path(), request.query(), body_size);
  if (request.path().ends_with("small")) co_return stream.reply_with({.body = text});

  const bool is_paced = request.path().starts_with("/paced/");
  if (!is_paced) stream.reserve(text.size());
  stream.write_head({}, request.path().ends_with("cut") ? text.size() + 1 : text.size());
  for (std::size_t at = 0; at < text.size(); at += kPieceSize) {
    stream.write(text.substr(at, kPieceSize));
    if (is_paced) co_await stream.drain();
  }
}

}  // namespace looplab::fuzz
