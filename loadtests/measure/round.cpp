#include "loadtests/measure/round.h"

#include <algorithm>

#include "common/descriptors.h"
#include "loadtests/load/wait_until.h"
#include "loadtests/measure/fresh_probe.h"
#include "loadtests/measure/time_slice.h"
#include "loadtests/results/samples.h"
#include "server/loop/run_to_end.h"
#include "watch/threads/loop_sampler.h"

namespace looplab::loadtests {
namespace {

constexpr double kReadyRate = 20;
constexpr Duration kTimeForLoadToEnd = 5s;
constexpr std::size_t kMostSpareConnections = 256;
constexpr Duration kTimeToStayWell = 500ms;
constexpr Duration kRecoveryPeriod = 50ms;

Task<Round> measure(Loop& loop, const Probing& probing, Load* load, std::size_t spare) {
  Probe health{loop, probing.health.reached, probing.rate};
  Probe ready{loop, probing.ready ? *probing.ready : probing.health.reached, kReadyRate};
  FreshProbe fresh{loop, probing.health.named, probing.liveness};
  co_await health.open(spare, probing.longest_wait);
  if (probing.ready) co_await ready.open(0, probing.longest_wait);
  std::optional<threads::LoopSampler> sampler;
  const auto longest_wait = [&] { return std::max(health.longest_wait(), fresh.longest_wait()); };
  if (probing.loops) sampler.emplace(*probing.loops, longest_wait, probing.worrying_wait);

  Round round{.began = Clock::now() + (load ? load->time_to_start() : 1ms)};
  round.ended = round.began + probing.duration;
  if (load) load->start(round.began + probing.load_delay);
  health.start(round.began, 0ms, probing.duration);
  if (probing.ready) ready.start(round.began, 6ms, probing.duration);
  fresh.start(round.began, probing.duration);

  const auto all_sent = [&] { return health.has_sent_all() && ready.has_sent_all(); };
  const auto fresh_answered = [&] { return fresh.has_all_answers(); };
  const auto all_answered = [&] { return health.has_all_answers() && ready.has_all_answers(); };
  const auto load_ended = [&] { return !load || load->has_ended(); };
  co_await sleep_until(loop, round.ended);
  co_await wait_until(loop, all_sent);
  co_await wait_until(loop, fresh_answered);
  co_await wait_until(loop, all_answered, round.ended + probing.patience);
  if (was_interrupted()) {  // probes that are merely under way have not failed
    round.ended = std::min(round.ended, Clock::now());
    health.stop();
    fresh.stop();
    const Instant deadline = Clock::now() + from_seconds(probing.liveness.timeout_s);
    while (!(health.has_all_answers() && fresh_answered()) && Clock::now() < deadline)
      co_await timeout(loop, 10ms);
  }
  if (sampler) round.figures.loop = sampler->finish();
  round.figures.health = co_await health.finish();
  round.figures.fresh = co_await fresh.finish();
  round.figures.ready = co_await ready.finish();

  round.figures.health.stalls = find_stalls(round.figures.health.samples);
  round.figures.duration_s = to_seconds(round.ended - round.began);

  co_await wait_until(loop, load_ended, round.ended + probing.patience + kTimeForLoadToEnd);
  if (load && !was_interrupted()) round.figures.load = load->figures();
  co_return round;
}

Task<Recovery> recover(Loop& loop, const Probing& probing, Instant not_before, Instant deadline,
                       Duration quick, Aftermath& seen) {
  co_await sleep_until(loop, not_before);
  // No faster than the probe itself, which may have been slowed for a rate limiter.
  const Duration period = std::max(kRecoveryPeriod, from_seconds(1 / probing.rate));
  const Duration allowed = std::max(from_seconds(probing.liveness.timeout_s), quick);
  Instant well_since = Instant::max();
  Instant refused_since = Instant::max();
  Instant waiting_since = Instant::max();
  while (!was_interrupted()) {
    const Instant asked = Clock::now();
    const KubeletAnswer answer = co_await ask_like_kubelet(loop, probing.health.named, allowed);
    const Reply& reply = answer.reply;
    const bool is_well =
        (is_success(reply.status) || reply.status == 429) && reply.ended - asked < quick;
    const bool is_refused = reply.failure == Failure::cannot_connect;
    well_since = is_well ? std::min(well_since, asked) : Instant::max();
    refused_since = is_refused ? std::min(refused_since, asked) : Instant::max();
    if (reply.status != 0) seen.last_answer = reply.ended;
    waiting_since = std::min(waiting_since, asked);
    seen.longest_wait = std::max(seen.longest_wait, reply.ended - waiting_since);
    if (reply.failure != Failure::timed_out) waiting_since = Instant::max();
    if (asked - well_since >= kTimeToStayWell) co_return Recovery::recovered;
    if (asked - refused_since >= kShortestOutage) co_return Recovery::gone;
    if (!is_well && !is_refused && reply.ended > deadline)
      co_return reply.failure == Failure::timed_out ? Recovery::frozen : Recovery::still_unwell;
    co_await timeout(loop, period);
  }
  co_return Recovery::not_checked;
}

}  // namespace

Round measure_round(const Probing& probing, const LoadPlan* plan) {
  raise_descriptor_limit();
  ask_to_be_woken_promptly();  // or the load would delay probes, and the server get the blame
  std::unique_ptr<Load> load;
  if (plan) load = plan->uses_wrk ? prepare_wrk(*plan) : prepare_generator(*plan);
  // For the fresh probe, and for wrk, which connects only as it starts.
  const std::size_t spare = 1 + (plan && plan->uses_wrk ? plan->connections : 0);
  return run_to_end([&](Loop& loop) {
    return measure(loop, probing, load.get(), std::min(spare, kMostSpareConnections));
  });
}

Aftermath wait_for_recovery(const Probing& probing, Duration backlog, Duration quick) {
  const Instant now = Clock::now();
  Aftermath seen;
  seen.recovery = run_to_end([&](Loop& loop) {
    return recover(loop, probing, now + std::min(backlog, probing.patience), now + probing.patience,
                   quick, seen);
  });
  return seen;
}

}  // namespace looplab::loadtests
