#pragma once

#include <list>
#include <optional>
#include <vector>

#include "loadtests/client/client.h"
#include "loadtests/results/result.h"

namespace looplab::loadtests {

// Tells a blocked loop from a health check that waits for something else, such as a full pool. As
// a health probe goes out, this closes its side of an idle connection. A free loop closes the other
// side at once, and runs no handler to do it. A blocked one takes as long as it does for the probe.
class CloseProbe {
 public:
  // Each sample uses up a connection, so they are spaced to last the round.
  CloseProbe(std::size_t connections, Duration duration)
      : connections_{connections}, spacing_{duration / connections} {}

  std::size_t connections() const { return connections_; }
  bool is_due(Instant now) const { return clients_.size() < connections_ && now >= next_; }

  // Takes `idle` out of `clients`. `probe` is the index of the health sample that goes with it.
  Task<> take_sample(std::list<Client>& clients, std::list<Client>::iterator idle,
                     std::size_t probe);
  void hang_up();

  // The closes' waits over their probes' waits. Nothing if none of those probes was a slow one.
  std::optional<double> blocked_share(const ProbeFigures& health) const;

 private:
  struct Close {
    std::size_t probe = 0;
    double latency_ms = 0;
  };

  std::size_t connections_;
  Duration spacing_;
  Instant next_;
  std::list<Client> clients_;
  std::vector<Close> closes_;
};

}  // namespace looplab::loadtests
