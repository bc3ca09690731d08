#pragma once

#include <cstddef>
#include <memory>

namespace looplab {

// Counts work that has begun and not ended. The count falls when a ticket is destroyed, so no
// exception or early return can leave it wrong. For one thread.
class InFlight {
 public:
  [[nodiscard]] auto enter() {
    ++count_;
    return std::unique_ptr<InFlight, Leave>{this};
  }

  std::size_t count() const { return count_; }

 private:
  struct Leave {
    void operator()(InFlight* in_flight) const { --in_flight->count_; }
  };

  std::size_t count_ = 0;
};

}  // namespace looplab
