#pragma once

#include <filesystem>
#include <thread>

#include "loadtests/results/result.h"

namespace looplab::loadtests {

// Samples the resident memory of the local process that listens on a port, from outside it, so
// that a blocked loop hides nothing.
class MemoryWatch {
 public:
  MemoryWatch(std::uint16_t port, Duration period);

  // Dates the samples from `origin`. The peak is the kernel's own, so none is missed between two.
  Memory finish(Instant origin);

 private:
  std::optional<double> read_megabytes(std::string_view field) const;

  std::filesystem::path status_file_;
  std::vector<std::pair<Instant, double>> samples_;
  std::jthread sampler_;
};

}  // namespace looplab::loadtests
