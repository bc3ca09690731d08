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
constexpr Duration kSlowestAnswer = 5s;  // a check that takes longer is silent, and not just slow

Task<Round> measure(Loop& loop, const Probing& probing, Load* load, std::size_t spare) {
  Probe health{loop, probing.health.reached, probing.rate};
  Probe ready{loop, probing.ready ? *probing.ready : probing.health.reached, kReadyRate};
  FreshProbe fresh{loop, probing.health.named, probing.liveness};
  const Duration wait_before = co_await health.open(spare, probing.longest_wait);
  if (probing.ready) co_await ready.open(0, probing.longest_wait);
  std::optional<threads::LoopSampler> sampler;
  const auto longest_wait = [&] { return std::max(health.longest_wait(), fresh.longest_wait()); };
  if (probing.loops) sampler.emplace(*probing.loops, longest_wait, probing.worrying_wait);

  Round round{.began = Clock::now() + (load ? load->time_to_start() : 1ms)};
  round.ended = round.began + probing.duration;
  round.figures.wait_before_ms =
      to_ms(std::max(wait_before, load ? load->wait_to_connect() : Duration{}));
  if (load) load->start(round.began + probing.load_delay);
  health.start(round.began, 0ms, probing.duration);
  if (probing.ready) ready.start(round.began, 6ms, probing.duration);
  fresh.start(round.began, probing.duration);

  const auto all_sent = [&] { return health.has_sent_all() && ready.has_sent_all(); };
  const auto fresh_answered = [&] { return fresh.has_all_answers(); };
  const auto all_answered = [&] { return health.has_all_answers() && ready.has_all_answers(); };
  const auto load_ended = [&] { return !load || load->has_ended(); };
  const auto was_refused = [&] { return load && load->was_refused(); };
  while (Clock::now() < round.ended && !was_refused() && !was_interrupted())
    co_await sleep_until(loop, std::min(round.ended, Clock::now() + 200ms));
  if (was_refused()) {
    round.ended = std::min(round.ended, Clock::now());
    health.stop();
    fresh.stop();
  }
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

  round.figures.duration_s = to_seconds(round.ended - round.began);

  co_await wait_until(loop, load_ended, round.ended + probing.patience + kTimeForLoadToEnd);
  if (load && !was_interrupted()) round.figures.load = load->figures();
  co_return round;
}

Instant last_answer_in(const Figures& step, Instant began) {
  double last_ms = 0;
  for (const Sample& sample : step.health.samples) {
    if (sample.status != 0) last_ms = std::max(last_ms, sample.at_ms + sample.latency_ms);
  }
  return began + from_ms(last_ms);
}

Task<Recovery> recover(Loop& loop, Figures& step, Instant began, const Probing& probing,
                       Recovering recovering) {
  const Instant deadline = Clock::now() + probing.patience;
  co_await sleep_until(loop, std::min(Clock::now() + recovering.backlog, deadline));
  // No faster than the probe itself, which may have been slowed for a rate limiter.
  const Duration period = std::max(kRecoveryPeriod, from_seconds(1 / probing.rate));
  const Duration allowed = std::max(kSlowestAnswer, recovering.quick);
  Instant last_answer = last_answer_in(step, began);
  Instant well_since = Instant::max();
  Instant refused_since = Instant::max();
  std::atomic<Instant> waiting_since = Instant::max();
  std::optional<threads::LoopSampler> sampler;
  const auto waited = [&] { return Clock::now() - waiting_since.load(); };
  if (probing.loops) sampler.emplace(*probing.loops, waited, probing.worrying_wait);

  Recovery recovery = Recovery::not_checked;
  bool was_unwell = false;  // since the deadline
  while (recovery == Recovery::not_checked && !was_interrupted()) {
    const Instant asked = Clock::now();
    waiting_since = std::min(waiting_since.load(), asked);
    const KubeletAnswer answer = co_await ask_like_kubelet(loop, probing.health.named, allowed);
    const Reply& reply = answer.reply;
    step.wait_after_ms = std::max(step.wait_after_ms, to_ms(waited()));
    const bool is_silent = reply.failure == Failure::timed_out;
    const bool is_refused = reply.failure == Failure::cannot_connect;
    const bool is_well =
        (is_success(reply.status) || reply.status == 429) && waited() < recovering.quick;
    if (!is_silent) waiting_since = Instant::max();
    if (!is_silent) last_answer = reply.ended;
    well_since = is_well ? std::min(well_since, asked) : Instant::max();
    refused_since = is_refused ? std::min(refused_since, asked) : Instant::max();

    const Duration to_restart =
        last_answer + from_seconds(probing.liveness.time_to_restart_s()) - reply.ended;
    if (asked - well_since >= kTimeToStayWell) recovery = Recovery::recovered;
    if (asked - refused_since >= kShortestOutage) recovery = Recovery::gone;
    if (reply.ended > deadline && !is_well && !is_refused) {
      // An answer that ends a stall is late, but the server may be well from then on.
      if (!is_silent && std::exchange(was_unwell, true)) recovery = Recovery::still_unwell;
      if (is_silent && to_restart <= 0s) recovery = Recovery::frozen;
      if (is_silent && to_restart > 0s && recovering.on_silence)
        std::exchange(recovering.on_silence, {})(to_restart);
    }
    co_await timeout(loop, period);
  }
  if (recovery == Recovery::frozen) step.frozen_at_s = to_seconds(last_answer - began);
  if (sampler) step.loop += sampler->finish();
  co_return recovery;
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

void wait_for_recovery(Figures& step, Instant began, const Probing& probing,
                       const Recovering& recovering) {
  step.recovery =
      run_to_end([&](Loop& loop) { return recover(loop, step, began, probing, recovering); });
}

}  // namespace looplab::loadtests
