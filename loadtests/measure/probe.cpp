#include "loadtests/measure/probe.h"

#include <algorithm>
#include <cmath>

#include "loadtests/client/open_connections.h"
#include "server/loop/awaitables.h"

namespace looplab::loadtests {
namespace {

constexpr double kMostConnections = 2000;
constexpr double kMostCloses = 8;
constexpr int kDriftCycle = 97;
// So that a server that never answers cannot use up the prober's memory in a long run.
constexpr Duration kLongestWait = 60s;

bool is_ready(const Client& client) { return client.is_accepted() && !client.is_busy(); }

}  // namespace

Probe::Probe(Loop& loop, const Target& target, double rate)
    : loop_{loop}, target_{target}, rate_{rate}, message_{Request{target}.to_message()} {
  message_.wants_arrival_time = true;  // this process's own wake-up is not the server's doing
}

Task<> Probe::open(std::size_t spare, Duration longest_wait) {
  const auto enough_for = [this](double seconds) {
    return static_cast<std::size_t>(std::clamp(std::ceil(rate_ * seconds), 1.0, kMostConnections));
  };
  const std::size_t wanted = enough_for(to_seconds(longest_wait)) +
                             (close_probe_ ? close_probe_->connections_needed() : 0);
  clients_ = co_await open_connections(loop_, target_, message_, wanted, spare);
  connections_kept_ = std::min(count_accepted(clients_), enough_for(to_seconds(kUsualWait)));
  if (!close_probe_) co_return;
  // The server has only just answered, so its loop is all but sure to be free.
  if (std::list<Client> idle = take_spare_client(); !idle.empty())
    co_await close_probe_->measure_round_trip(std::move(idle));
}

// Fewer at a low rate, or the connections would be idle for long enough for the server to end them.
void Probe::add_close_probe(Duration duration) {
  const auto samples = static_cast<std::size_t>(std::min(rate_ / 10, kMostCloses));
  if (samples > 0) close_probe_.emplace(samples, duration);
}

void Probe::start(Instant origin, Duration delay, Duration duration) {
  log_ = SampleLog{origin};
  const auto count = static_cast<std::size_t>(std::ceil(rate_ * to_seconds(duration)));
  ticker_.emplace(loop_, count, drifting(origin + delay, from_seconds(1 / rate_), kDriftCycle),
                  [this](Instant due) {
                    take_sample(due);
                    replace_lost_connection();
                  });
}

Task<> Probe::take_sample(Instant due) {
  const std::size_t index = log_.begin(due);
  Task<Reply> asking = choose_client().ask(message_, kLongestWait);
  sample_close_if_probes_wait(index);
  const Reply reply = co_await asking;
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

void Probe::sample_close_if_probes_wait(std::size_t index) {
  const double waited_ms = 1000 * static_cast<double>(log_.unanswered() - 1) / rate_;
  if (waited_ms < kShortestStallMs || !close_probe_ || !close_probe_->is_due()) return;
  if (std::list<Client> idle = take_spare_client(); !idle.empty())
    close_probe_->take_sample(std::move(idle), index);
}

// Never one that would be replaced: a new connection would queue ahead of the fresh probe's.
std::list<Client> Probe::take_spare_client() {
  std::list<Client> taken;
  const auto idle = std::ranges::find_if(clients_, is_ready);
  if (idle != clients_.end() && count_accepted(clients_) > connections_kept_)
    taken.splice(taken.end(), clients_, idle);
  return taken;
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
  if (close_probe_) close_probe_->hang_up();
  co_await immediate(loop_);  // for the tasks that this has ended
  ProbeFigures figures = log_.figures();
  if (close_probe_) figures.closes = close_probe_->paired_with(figures.samples);
  co_return figures;
}

}  // namespace looplab::loadtests
