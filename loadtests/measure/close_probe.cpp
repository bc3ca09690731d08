#include "loadtests/measure/close_probe.h"

#include <algorithm>

namespace looplab::loadtests {

Task<> CloseProbe::take_sample(std::list<Client>& clients, std::list<Client>::iterator idle,
                               std::size_t probe) {
  const Instant began = Clock::now();
  next_ = began + spacing_;
  clients_.splice(clients_.end(), clients, idle);
  const Reply reply = co_await idle->half_close();
  if (reply.failure != Failure::timed_out) closes_.push_back({probe, to_ms(reply.ended - began)});
}

void CloseProbe::hang_up() {
  for (Client& client : clients_) client.hang_up();
}

std::optional<double> CloseProbe::blocked_share(const ProbeFigures& health) const {
  double closes_ms = 0;
  double probes_ms = 0;
  double slowest_probe_ms = 0;
  for (const Close& close : closes_) {
    const double probe_ms = health.samples.at(close.probe).latency_ms;
    closes_ms += close.latency_ms;
    probes_ms += probe_ms;
    slowest_probe_ms = std::max(slowest_probe_ms, probe_ms);
  }
  if (4 * slowest_probe_ms <= health.p99_ms) return std::nullopt;
  return std::min(closes_ms / probes_ms, 1.0);
}

}  // namespace looplab::loadtests
