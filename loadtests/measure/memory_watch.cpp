#include "loadtests/measure/memory_watch.h"

#include <cmath>
#include <fstream>

#include "watch/threads/processes.h"

namespace looplab::loadtests {

MemoryWatch::MemoryWatch(std::uint16_t port, Duration period) {
  const threads::Pids processes = threads::processes_listening_on(port);
  if (processes.empty()) throw std::runtime_error{"the server's process was not found in /proc"};
  status_file_ = threads::directory_of(*processes.begin()) / "status";
  sampler_ = std::jthread{[this, period](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(period)) {
      if (const auto size = read_megabytes("VmRSS:")) samples_.emplace_back(Clock::now(), *size);
    }
  }};
}

Memory MemoryWatch::finish(Instant origin) {
  sampler_ = {};
  Memory memory{.peak_mb = read_megabytes("VmHWM:").value_or(0)};
  for (const auto& [at, megabytes] : samples_) {
    memory.peak_mb = std::max(memory.peak_mb, megabytes);
    if (at >= origin) memory.samples.emplace_back(std::round(to_ms(at - origin)), megabytes);
  }
  return memory;
}

// A process that has died has no such field.
std::optional<double> MemoryWatch::read_megabytes(std::string_view field) const {
  std::ifstream status{status_file_};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size())) * 1024 / 1e6;
  }
  return std::nullopt;
}

}  // namespace looplab::loadtests
