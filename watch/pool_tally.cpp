#include "watch/pool_tally.h"

#include <algorithm>

namespace looplab::watch {
namespace {

constexpr std::size_t kMostUsers = 200;
constexpr double kSmallestShareOfPool = 0.02;

}  // namespace

void PoolTally::add(const PoolSample& sample) {
  Pool& pool = pools_[sample.pool.name];
  pool.name = sample.pool.name;
  // Of several pools with one name, the one that fills up matters.
  if (sample.pool.threads > 0 && (sample.pool.full_ms > 0 || pool.full_ms == 0))
    pool.threads = sample.pool.threads;
  pool.full_ms += sample.pool.full_ms;
  for (const Blocker& user : sample.users) {
    const std::string key = pool.name + ' ' + identity_of(user);
    if (users_.size() == kMostUsers && !users_.contains(key)) {
      users_.erase(std::ranges::min_element(
          users_, {}, [](const auto& each) { return each.second.blocked_ms; }));
    }
    const auto [known, is_new] = users_.try_emplace(key, user);
    if (!is_new) known->second.blocked_ms += user.blocked_ms;
    known->second.pool = pool.name;
  }
}

PoolUse PoolTally::use() const {
  PoolUse use;
  for (const auto& [name, pool] : pools_) {
    if (pool.threads > 0) use.pools.push_back(pool);  // or only its jobs have been told of so far
  }
  std::map<std::string, double> held_ms;
  for (const auto& [key, user] : users_) held_ms[user.pool] += user.blocked_ms;
  for (const auto& [key, user] : users_) {
    if (pools_.at(user.pool).threads == 0) continue;
    if (user.blocked_ms > kSmallestShareOfPool * held_ms[user.pool]) use.users.push_back(user);
  }
  std::ranges::stable_sort(use.users, std::greater{}, &Blocker::blocked_ms);
  return use;
}

}  // namespace looplab::watch
