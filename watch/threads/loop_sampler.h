#pragma once

#include <functional>
#include <thread>

#include "watch/threads/server_loops.h"
#include "watch/threads/thread_reader.h"

namespace looplab::threads {

// From a thread of its own, samples what a server's loops are doing while a client waits for it.
//
//   LoopSampler sampler{server, [&] { return probe.longest_wait(); }, 25ms};
//   ...
//   const LoopSamples samples = sampler.finish();
class LoopSampler {
 public:
  using Wait = std::function<Duration()>;  // called on the sampler's thread

  // Samples count while `wait` is over `worrying`. It has `server` to itself until it finishes.
  LoopSampler(ServerLoops& server, Wait wait, Duration worrying);

  LoopSamples finish();

 private:
  struct SampledLoop : ServerLoop {
    ThreadReader reader;
    double throttled_before_ms = 0;
  };

  void run(const std::stop_token& stop);
  void sample_while_client_waits(const std::stop_token& stop);
  std::vector<TimeSpent> look(std::vector<SampledLoop>& loops, Duration waited);

  ServerLoops& server_;
  const Wait wait_;
  const Duration worrying_;
  std::vector<ServerLoop> loops_;
  std::map<std::string, TimeSpent> time_by_program_;
  bool was_not_reached_ = false;
  std::jthread thread_;
};

}  // namespace looplab::threads
