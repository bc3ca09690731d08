#include "loadtests/measure/close_probe.h"

#include <algorithm>

namespace looplab::loadtests {

Task<> CloseProbe::measure_round_trip(std::list<Client> idle) {
  round_trip_ = co_await time_close(std::move(idle), 500ms);
}

Task<> CloseProbe::take_sample(std::list<Client> idle, std::size_t health_index) {
  ++taken_;
  next_ = Clock::now() + spacing_;
  const std::optional<Duration> taken = co_await time_close(std::move(idle), 60s);
  if (taken) waits_.emplace_back(health_index, std::max(*taken - *round_trip_, Duration{}));
}

Task<std::optional<Duration>> CloseProbe::time_close(std::list<Client> idle, Duration timeout) {
  clients_.splice(clients_.end(), idle);
  const Instant began = Clock::now();
  const Reply reply = co_await clients_.back().half_close(timeout);
  if (reply.failure == Failure::timed_out) co_return std::nullopt;
  co_return reply.ended - began;
}

void CloseProbe::hang_up() {
  for (Client& client : clients_) client.hang_up();
}

std::vector<Close> CloseProbe::paired_with(const std::vector<Sample>& health) const {
  std::vector<Close> closes;
  for (const auto& [index, wait] : waits_)
    closes.push_back({to_ms(wait), health[index].latency_ms});
  return closes;
}

}  // namespace looplab::loadtests
