// Drives whole connections: good and bad requests, split, pipelined and streamed, with short
// writes, half-closes, resets, timeouts, failing allocations and shutdown. A seed decides
// everything.
//
//   connection_fuzzer --seeds FIRST LAST
//   connection_fuzzer --seconds N          from a random seed

#include <fmt/format.h>

#include <deque>

#include "server/http/server.h"
#include "server/monitor/monitor.h"
#include "tests/fuzz/connection/client.h"
#include "tests/support/failing_allocations.h"

namespace looplab::fuzz {
namespace {

constexpr int kMostTurnsToSettle = 200'000;

// With none of these, every client must get every reply.
struct Hardships {
  bool any() const { return low_memory || time_jumps || tight_limits || shutdown; }

  bool low_memory;
  bool time_jumps;
  bool tight_limits;
  bool shutdown;
};

http::Limits limits_for(const Hardships& hardships) {
  http::Limits limits;
  limits.max_head.value = 4096;
  if (hardships.tight_limits) {
    limits.max_bodies.value = 400'000;
    limits.max_unsent.value = 50'000;
    limits.max_connections.value = 3;
  }
  return limits;
}

class Scenario {
 public:
  // Each seed has a loopback address of its own, or closed connections would use up the ports.
  explicit Scenario(std::uint64_t seed)
      : random_{seed},
        address_{resolve(fmt::format("127.1.{}.{}", seed / 250 % 250, 1 + seed % 250), 0).front()} {
    if (random_.one_in(32)) monitor_.watch(20ms);  // seldom, as ending its thread takes real time
    server_.observe([this](RouteId route, int status, Duration took) {
      ++replies_counted_;
      if (monitor_.is_watching()) monitor_.metrics.add_request(route, status, took);
    });
  }

  void run() {
    for (std::size_t steps = 20 + random_.below(200); steps > 0; --steps) take_random_step();
    if (!hardships_.shutdown) {
      hardships_.time_jumps ? let_clients_time_out() : let_clients_finish();
      check_that_a_newcomer_is_served();
    }
    enter([this] { server_.shut_down(random_.pick<Duration>({0s, 5s})); });
    turn_until("the server shuts down", 30ms, [this] {
      if (hardships_.shutdown) take_random_step();
      return uv_loop_alive(loop_.uv()) == 0;
    });
    check_that_nothing_is_held();
    std::size_t replies = 0;
    for (const Client& client : clients_) replies += client.replies();
    require(replies <= replies_counted_, "every reply was counted");
  }

 private:
  void take_random_step() {
    if (clients_.empty() || (clients_.size() < 6 && random_.one_in(12))) return add_client();
    Client& client = clients_[random_.below(clients_.size())];
    const auto amount = random_.pick<std::size_t>({1, 7, 60, 900, 20'000, 1'000'000, 1'000'000});
    if (random_.one_in(2)) client.send(amount);
    if (random_.one_in(3)) client.receive(amount);
    if (random_.one_in(120)) client.half_close();
    if (random_.one_in(200)) client.leave(random_.one_in(2));
    if (random_.one_in(5)) enter([this] { routes_.release_one(); });
    if (hardships_.low_memory && random_.one_in(10)) {
      allocations_ = {random_.below(20), random_.pick<std::size_t>({1, 1, 2, 5, 50})};
    }
    const bool jumps = hardships_.time_jumps && random_.one_in(15);
    turn(jumps ? random_.pick<Duration>({150ms, 8s, 31s, 61s})
               : random_.pick<Duration>({0ms, 9ms}));
  }

  void add_client() {
    if (server_.shutting_down()) return;
    std::vector<Exchange> exchanges(random_.pick<std::size_t>({1, 2, 3, 8, 40}));
    for (Exchange& exchange : exchanges) exchange = random_exchange(random_, next_tag());
    clients_.emplace_back(server_.address(), std::move(exchanges), hardships_.any());
    clients_.back().half_closes_when_sent = random_.one_in(3);
  }

  void let_clients_finish() {
    turn_until("every client is answered or closed on", 1ms, [this] {
      enter([this] { routes_.release_one(); });
      for (Client& client : clients_) {
        client.send(SIZE_MAX);
        client.receive(SIZE_MAX);
      }
      return std::ranges::all_of(clients_, &Client::is_finished);
    });
    for (Client& client : clients_) client.leave(true);
    let_clients_time_out();
  }

  void let_clients_time_out() {
    allocations_ = {};
    int empty_turns = 0;  // some clients may still be waiting to be accepted
    turn_until("every connection ends", 3s, [&] {
      enter([this] { routes_.release_one(); });
      const bool is_empty = server_.connection_count() == 0 && routes_.handlers.count() == 0;
      empty_turns = is_empty ? empty_turns + 1 : 0;
      return empty_turns == 4;
    });
    check_that_nothing_is_held();
  }

  // Its large reply needs the room that earlier streams reserved.
  void check_that_a_newcomer_is_served() {
    const std::string request = "POST /unpaced/large?new HTTP/1.1\r\nHost: a\r\nContent-Length: 1";
    const Exchange exchange{request + "\r\n\r\nb", 200, answer("large", "new", 1)};
    Client client{server_.address(), {exchange}, false};
    turn_until("a newcomer is answered", 0ms, [&] {
      client.send(SIZE_MAX);
      client.receive(SIZE_MAX);
      return client.replies() == 1;
    });
  }

  void check_that_nothing_is_held() const {
    require(server_.connection_count() == 0, "no connection is left");
    require(server_.body_bytes_held() == 0, "no body is held");
    require(server_.reply_bytes_held() + server_.reply_bytes_reserved() == 0, "no reply is held");
    require(routes_.handlers.count() == 0, "every handler has ended");
  }

  void turn_until(std::string_view what, Duration per_turn, const std::function<bool()>& holds) {
    for (int turns = 0; !holds(); ++turns) {
      require(turns < kMostTurnsToSettle, what);
      turn(per_turn);
    }
  }

  void turn(Duration elapsed) {
    advance_clock(elapsed);
    in_server([this] { uv_run(loop_.uv(), UV_RUN_NOWAIT); });
  }

  void enter(const Callback& callback) {
    in_server([&] { loop_.enter(Phase::poll, nullptr, callback); });
  }

  // Only the server's allocations fail, and never the test's own.
  void in_server(const Callback& action) {
    allocation_plan() = allocations_;
    action();
    allocations_ = std::exchange(allocation_plan(), {});
  }

  std::string next_tag() { return std::to_string(++tags_); }

  Random random_;
  const Address address_;
  const Hardships hardships_{random_.one_in(3), random_.one_in(4), random_.one_in(4),
                             random_.one_in(5)};
  Loop loop_;
  Routes routes_{loop_};
  monitor::Monitor monitor_{loop_, routes_.router.names()};
  http::Server server_{loop_, routes_.router, address_, limits_for(hardships_)};
  std::deque<Client> clients_;
  AllocationPlan allocations_;
  std::size_t replies_counted_ = 0;
  int tags_ = 0;
};

}  // namespace
}  // namespace looplab::fuzz

int main(int argc, char** argv) {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  const bool is_timed = arguments.size() == 2 && arguments[0] == "--seconds";
  if (!is_timed && (arguments.size() != 3 || arguments[0] != "--seeds")) {
    fmt::print(stderr, "Usage: connection_fuzzer --seeds FIRST LAST | --seconds N\n");
    return 2;
  }
  const std::uint64_t first = is_timed ? std::random_device{}() : std::stoull(arguments[1]);
  const std::uint64_t last = is_timed ? UINT64_MAX : std::stoull(arguments[2]);
  const std::time_t end = is_timed ? std::time(nullptr) + std::stol(arguments[1]) : INT64_MAX;
  std::uint64_t seed = first;
  for (; seed <= last && std::time(nullptr) < end; ++seed) looplab::fuzz::Scenario{seed}.run();
  fmt::print("Seeds {} to {} found nothing\n", first, seed - 1);
}
