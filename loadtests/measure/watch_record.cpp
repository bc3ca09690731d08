#include "loadtests/measure/watch_record.h"

#include <fmt/format.h>

#include <utility>

#include "common/child_process.h"
#include "loadtests/measure/machine.h"
#include "loadtests/report/watch_words.h"
#include "watch/cpu_profile.h"

namespace looplab::loadtests {

constexpr std::size_t kMostProfiled = 1000;
constexpr double kFullForLongMs = 1000;

WatchRecord::WatchRecord(const watch::WatchSettings& settings, std::optional<double> max_stall_ms,
                         const std::vector<std::string>& command)
    : settings_{settings},
      max_stall_ms_{max_stall_ms},
      begun_{begin_result({{kThresholdSetting, fmt::format("{:g} ms", settings.threshold_ms)}})} {
  begun_.command = describe_command(command);
  begun_.began = Clock::now();
}

void WatchRecord::Tallies::add(watch::LoopStall stall, Instant began) {
  stall.at_ms -= to_ms(began);
  if (stall.is_startup) return startup.add(stall);
  stalls.add(stall);
  timeline.add(stall);
}

bool WatchRecord::add(watch::Watched watched) {
  const auto standing = [](const watch::Watched& each) {
    return std::tie(each.saw_program, each.saw_end_of_startup, each.served, each.gaps);
  };
  const auto lengths = [](const watch::Watched& each) {
    double ms = 0;
    for (const watch::LoopStall& stall : each.unsettled) ms += stall.length_ms;
    return ms;
  };
  const bool has_news = !watched.stalls.empty() || !watched.pools.empty() ||
                        standing(watched) != standing(latest_) ||
                        lengths(watched) != lengths(latest_);
  for (watch::LoopStall& stall : std::exchange(watched.stalls, {})) {
    tallies_.add(stall, begun_.began);
    if (settings_.keeps_samples && !stall.is_startup) profiled_.push_back(std::move(stall));
    if (profiled_.size() > kMostProfiled) profiled_.pop_front();
  }
  for (const watch::PoolSample& sample : std::exchange(watched.pools, {})) pools_.add(sample);
  latest_ = std::move(watched);
  return has_news;
}

Result WatchRecord::result(std::optional<ProgramEnding> ending) const {
  Tallies tallies = tallies_;
  for (const watch::LoopStall& stall : latest_.unsettled) tallies.add(stall, begun_.began);
  Result result = begun_;
  if (latest_.saw_program) result.startup = tallies.startup.blocking(0);
  if (latest_.saw_end_of_startup)
    result.blocking = tallies.stalls.blocking(to_ms(Clock::now() - result.began));
  result.pool_use = full_pools();
  result.timeline = tallies.timeline.entries();
  result.served = {latest_.served.begin(), latest_.served.end()};

  const auto [status, stopped_at] = ending.value_or(ProgramEnding{});
  if (!ending) result.stopped_early = "the program was still running";
  if (status != 0 && !stopped_at) {
    result.server_ending = describe_ending(shell_status(status));
  }
  // How a process ends once it has been told to is no crash.
  std::vector<watch::Gap> gaps = latest_.gaps;
  std::erase_if(gaps, [&, told_at = stopped_at](const watch::Gap& gap) {
    return gap.kind == watch::Gap::Kind::crashed &&
           (told_at ? gap.at_ms > to_ms(*told_at) : !result.server_ending.empty());
  });
  result.has_gaps = std::ranges::any_of(
      gaps, [](const watch::Gap& gap) { return gap.kind != watch::Gap::Kind::crashed; });
  result.verdict = word_watch_verdict(result, judge_watch(result, gaps, max_stall_ms_), gaps,
                                      max_stall_ms_.value_or(settings_.threshold_ms));
  return result;
}

watch::PoolUse WatchRecord::full_pools() const {
  watch::PoolUse use = pools_.use();
  std::erase_if(use.pools, [](const watch::Pool& pool) { return pool.full_ms < kFullForLongMs; });
  std::erase_if(use.users, [&](const Blocker& user) {
    return std::ranges::count(use.pools, user.pool, &watch::Pool::name) == 0;
  });
  return use;
}

std::string WatchRecord::cpu_profile() const {
  return watch::to_cpu_profile({profiled_.begin(), profiled_.end()});
}

}  // namespace looplab::loadtests
