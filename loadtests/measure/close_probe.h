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
//
// Each close uses up the connection that it is given, as a list of one.
class CloseProbe {
 public:
  CloseProbe(std::size_t samples, Duration duration)
      : samples_{samples}, spacing_{duration / samples} {}

  std::size_t connections_needed() const { return 1 + samples_; }

  // Times a close while the loop is free. If the server does not close, no sample is ever due.
  Task<> measure_round_trip(std::list<Client> idle);

  bool is_due() const { return round_trip_ && taken_ < samples_ && Clock::now() >= next_; }
  Task<> take_sample(std::list<Client> idle, std::size_t health_index);
  void hang_up();

  std::vector<Close> paired_with(const std::vector<Sample>& health) const;

 private:
  Task<Reply> close(std::list<Client> idle, Duration timeout);

  const std::size_t samples_;
  const Duration spacing_;
  std::optional<Duration> round_trip_;
  std::size_t taken_ = 0;
  Instant next_;
  std::list<Client> clients_;
  std::vector<std::pair<std::size_t, Duration>> waits_;  // by the index of a health sample
};

}  // namespace looplab::loadtests
