#pragma once

#include <map>

#include "watch/blocking.h"

namespace looplab::watch {

// What an agent saw of a thread pool, over the moment before `at_ms`.
struct PoolSample {
  Pool pool;
  std::uint64_t process = 0;
  double at_ms = 0;
  std::vector<Blocker> users;  // with the time for which each held a thread
};

// Adds those up, in bounded memory.
class PoolTally {
 public:
  void add(const PoolSample& sample);
  PoolUse use() const;

 private:
  std::map<std::string, Pool> pools_;     // by name
  std::map<std::string, Blocker> users_;  // by pool and identity
};

}  // namespace looplab::watch
