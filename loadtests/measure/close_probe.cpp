#include "loadtests/measure/close_probe.h"

#include <algorithm>

namespace looplab::loadtests {

Task<> CloseProbe::measure_round_trip(std::list<Client> idle) {
  const Instant began = Clock::now();
  const Reply reply = co_await close(std::move(idle), 500ms);
  if (reply.failure != Failure::timed_out) round_trip_ = reply.ended - began;
}

// One that is never answered counts with the time that it waited.
Task<> CloseProbe::take_sample(std::list<Client> idle, std::size_t health_index) {
  const Instant began = Clock::now();
  ++taken_;
  next_ = began + spacing_;
  const Reply reply = co_await close(std::move(idle), 60s);
  waits_.emplace_back(health_index, std::max(reply.ended - began - *round_trip_, Duration{}));
}

Task<Reply> CloseProbe::close(std::list<Client> idle, Duration timeout) {
  clients_.splice(clients_.end(), idle);
  return clients_.back().half_close(timeout);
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
