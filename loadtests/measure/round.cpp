#include "loadtests/measure/round.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "common/descriptors.h"
#include "loadtests/load/wait_until.h"
#include "loadtests/measure/fresh_probe.h"
#include "loadtests/measure/probe.h"
#include "server/loop/run_to_end.h"

namespace looplab::loadtests {
namespace {

constexpr double kReadyRate = 20;
constexpr Duration kTimeToStart = 20ms;  // for wrk to connect, and the generator to wake
constexpr Duration kTimeForLoadToEnd = 5s;
constexpr std::size_t kMostSpareConnections = 256;
constexpr int kQuickAnswersToRecover = 10;
constexpr Duration kRecoveryPeriod = 50ms;

// A thread with a short time slice is run as soon as it wakes (Linux 6.12 and later; no privilege
// needed). Otherwise the load could keep the probe from a core, and that would count as the
// server's.
void ask_to_be_woken_promptly() {
  constexpr std::uint64_t kNotForChildren = 1;  // SCHED_FLAG_RESET_ON_FORK
  const struct {                                // sched_attr, which glibc declares only from 2.41
    std::uint32_t size = 48, policy = SCHED_OTHER;
    std::uint64_t flags = kNotForChildren;
    std::int32_t nice = getpriority(PRIO_PROCESS, 0), priority = 0;
    std::uint64_t slice_ns = 100'000, deadline = 0, period = 0;
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

Task<Round> measure(Loop& loop, const Probing& probing, Load* load, std::size_t spare) {
  Probe health{loop, probing.health.reached, probing.rate};
  Probe ready{loop, probing.ready ? *probing.ready : probing.health.reached, kReadyRate};
  co_await health.open(spare, probing.longest_wait);
  if (probing.ready) co_await ready.open(0);

  Round round{.began = Clock::now() + kTimeToStart};
  round.ended = round.began + probing.duration;
  if (load) load->start(round.began);
  health.start(round.began, 0ms, probing.duration);
  if (probing.ready) ready.start(round.began, 6ms, probing.duration);
  FreshProbe fresh{loop, probing.health.named, probing.liveness, round.began, probing.duration};

  const auto all_sent = [&] { return health.has_sent_all() && ready.has_sent_all(); };
  const auto fresh_answered = [&] { return fresh.has_all_answers(); };
  const auto all_answered = [&] { return health.has_all_answers() && ready.has_all_answers(); };
  const auto load_ended = [&] { return !load || load->has_ended(); };
  co_await sleep_until(loop, round.ended);
  co_await wait_until(loop, all_sent);
  co_await wait_until(loop, fresh_answered);
  co_await wait_until(loop, all_answered, round.ended + probing.patience);
  round.figures.health = co_await health.finish();
  round.figures.fresh = co_await fresh.finish();
  round.figures.ready = co_await ready.finish();

  co_await wait_until(loop, load_ended, round.ended + probing.patience + kTimeForLoadToEnd);
  if (load && !was_interrupted()) round.figures.load = load->figures();
  co_return round;
}

Task<bool> recover(Loop& loop, const Probing& probing, Instant not_before, Instant deadline,
                   Duration quick) {
  co_await sleep_until(loop, not_before);
  int quick_answers = 0;
  while (quick_answers < kQuickAnswersToRecover && !was_interrupted()) {
    const Instant asked = Clock::now();
    if (asked > deadline && quick_answers == 0) co_return false;
    const KubeletAnswer answer =
        co_await ask_like_kubelet(loop, probing.health.named, std::max(deadline - asked, quick));
    const bool is_well = is_success(answer.reply.status) && answer.reply.ended - asked < quick;
    quick_answers = is_well ? quick_answers + 1 : 0;
    co_await timeout(loop, kRecoveryPeriod);
  }
  co_return true;
}

}  // namespace

Round measure_round(const Probing& probing, const LoadPlan* plan) {
  raise_descriptor_limit();
  ask_to_be_woken_promptly();
  std::unique_ptr<Load> load;
  if (plan) load = plan->uses_wrk ? prepare_wrk(*plan) : prepare_generator(*plan);
  // For the fresh probe, and for wrk, which connects only as it starts.
  const std::size_t spare = 1 + (plan && plan->uses_wrk ? plan->connections : 0);
  return run_to_end([&](Loop& loop) {
    return measure(loop, probing, load.get(), std::min(spare, kMostSpareConnections));
  });
}

bool wait_for_recovery(const Probing& probing, const Round& round, double usual_ms) {
  // Work that was moved off the loop does not show in a health check. But the rate that the load
  // saw says how long the requests that it abandoned take to drain.
  const LoadFigures& load = round.figures.load;
  const double abandoned = static_cast<double>(load.in_flight_at_end);
  const Duration backlog = from_seconds(load.ok_per_s > 0 ? 1.25 * abandoned / load.ok_per_s : 0);
  const Instant deadline = std::max(round.ended + probing.patience, Clock::now());
  return run_to_end([&](Loop& loop) {
    return recover(loop, probing, std::min(round.ended + backlog, deadline), deadline + 1s,
                   25ms + from_ms(3 * usual_ms));
  });
}

}  // namespace looplab::loadtests
