#include "loadtests/measure/probe.h"

#include <algorithm>
#include <cmath>

#include "loadtests/client/open_connections.h"
#include "server/loop/awaitables.h"

namespace looplab::loadtests {
namespace {

constexpr double kMostConnections = 2000;
constexpr int kDriftCycle = 97;
// So that a server that never answers cannot use up the prober's memory in a long run.
constexpr Duration kLongestWait = 60s;

bool is_ready(const Client& client) { return client.is_accepted() && !client.is_busy(); }

}  // namespace

Probe::Probe(Loop& loop, const Target& target, double rate)
    : loop_{loop}, target_{target}, rate_{rate}, message_{Request{target}.to_message()} {
  message_.wants_arrival_time = true;  // this process's own wake-up is not the server's doing
}

Task<Duration> Probe::open(std::size_t spare, Duration longest_wait) {
  const auto enough_for = [this](double seconds) {
    return static_cast<std::size_t>(std::clamp(std::ceil(rate_ * seconds), 1.0, kMostConnections));
  };
  OpenConnections opened = co_await open_connections(loop_, target_, message_,
                                                     enough_for(to_seconds(longest_wait)), spare);
  clients_ = std::move(opened.clients);
  connections_kept_ = std::min(count_accepted(clients_), enough_for(to_seconds(kUsualWait)));
  co_return opened.longest_wait;
}

void Probe::start(Instant origin, Duration delay, Duration duration) {
  log_.date_from(origin);
  const auto count = static_cast<std::size_t>(std::ceil(rate_ * to_seconds(duration)));
  ticker_.emplace(loop_, count, drifting(origin + delay, from_seconds(1 / rate_), kDriftCycle),
                  [this](Instant due) {
                    take_sample(due);
                    replace_lost_connection();
                  });
}

Task<> Probe::take_sample(Instant due) {
  const std::size_t index = log_.begin(due);
  const Reply reply = co_await choose_client().ask(message_, kLongestWait);
  log_.end(index, due, reply);
}

// An idle connection if there is one. In a stall that outlasts them all, probes are pipelined:
// making them wait here, or for a new connection, would add delay that is not the server's. That is
// second best, since a pipelined probe is read early, along with the one before it.
Client& Probe::choose_client() {
  const auto is_free = [](const Client& client) { return !client.is_busy(); };
  auto chosen = std::ranges::find_if(clients_, is_ready);
  if (chosen == clients_.end()) chosen = std::ranges::find_if(clients_, &Client::is_accepted);
  if (chosen == clients_.end()) chosen = std::ranges::find_if(clients_, is_free);
  if (chosen == clients_.end()) return clients_.emplace_back(loop_, target_);
  clients_.splice(clients_.end(), clients_, chosen);
  return *chosen;
}

// One at a time, and with a request that is not recorded.
void Probe::replace_lost_connection() {
  std::size_t accepted = 0;
  for (const Client& client : clients_) {
    if (accepted == connections_kept_ || (client.is_busy() && !client.is_accepted())) return;
    if (client.is_accepted()) ++accepted;
  }
  if (accepted == connections_kept_) return;
  std::ranges::find_if_not(clients_, &Client::is_accepted)->ask(message_);
}

Task<ProbeFigures> Probe::finish() {
  stop();
  for (Client& client : clients_) client.hang_up();
  co_await immediate(loop_);  // for the tasks that this has ended
  co_return log_.figures();
}

}  // namespace looplab::loadtests
