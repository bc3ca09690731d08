// A server of your own: /hello answers from the loop, and /primes works on another thread.

#include <fmt/format.h>

#include <csignal>

#include "common/log.h"
#include "server/http/server.h"
#include "workers/thread_pool.h"

using namespace looplab;

Task<http::Reply> count_primes(ThreadPool& threads, std::stop_token stop) {
  int primes = 0;
  const Callback work = [&] {
    for (int n = 2; n < 2'000'000 && !stop.stop_requested(); ++n) {  // a stop: the client left
      int divisor = 2;
      while (divisor * divisor <= n && n % divisor != 0) ++divisor;
      if (divisor * divisor > n) ++primes;
    }
  };
  co_await threads.run(work, stop);  // meanwhile the loop serves others
  co_return http::Reply{.body = fmt::format("{{\"primes\": {}}}\n", primes)};
}

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);
  const auto port = static_cast<std::uint16_t>(argc > 1 ? std::atoi(argv[1]) : 8080);
  Loop loop;
  ThreadPool threads{loop, 2, "primes"};

  http::Router router;
  const auto hello = [](const http::Request&) { return http::Reply{.body = "\"hello\"\n"}; };
  const auto primes = [&](const http::Request&, auto stop) { return count_primes(threads, stop); };
  router.add({.path = "/hello", .reply_now = hello});
  router.add({.path = "/primes", .reply_later = primes, .burns_cpu = true});

  http::Server server{loop, router, resolve("127.0.0.1", port).front()};
  log_to(STDOUT_FILENO, fmt::format("http://127.0.0.1:{}", server.address().port()));
  loop.run();
} catch (const std::exception& error) {
  log_line("{}", error.what());
  return 1;
}
