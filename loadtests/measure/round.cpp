#include "loadtests/measure/round.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "common/descriptors.h"
#include "loadtests/measure/probe.h"
#include "loadtests/measure/wait_until.h"

namespace looplab::loadtests {
namespace {

constexpr Duration kHealthPeriod = 10ms;
constexpr Duration kReadyPeriod = 50ms;
constexpr Duration kFreshPeriod = 1s;
constexpr Duration kEndCheckPeriod = 10ms;
constexpr Duration kTimeForWrkToEnd = 5s;
constexpr std::size_t kMostSpareConnections = 256;
constexpr int kQuickAnswersToRecover = 10;

// Runs the task that `start` returns to its end, on a new loop.
template <class Start>
auto run_to_end(Start start) {
  Loop loop;
  std::optional<decltype(start(loop))> task;
  loop.run([&] { task.emplace(start(loop)); });
  return task->await_resume();
}

Task<Round> measure(Loop& loop, const Probing& probing, const Load* load) {
  Probe health{loop, probing.health};
  Probe fresh{loop, probing.health};
  Probe ready{loop, probing.ready.value_or(probing.health)};
  const std::size_t for_load_and_fresh = (load ? load->connections : 0) + 1;
  co_await health.open_connections(std::min(for_load_and_fresh, kMostSpareConnections));
  if (probing.ready) co_await ready.open_connections(0);

  std::optional<Wrk> wrk;
  if (load) wrk.emplace(*load, probing.duration);
  // Staggered, so that no probe queues behind another, and after wrk has had time to connect.
  const Instant start = Clock::now() + 20ms;
  const Duration duration = probing.duration;
  health.start(start, kHealthPeriod, duration / kHealthPeriod);
  fresh.start(start + kFreshPeriod / 2 + 3ms, kFreshPeriod, duration / kFreshPeriod);
  ready.start(start + 6ms, kReadyPeriod, probing.ready ? duration / kReadyPeriod : 0);

  const Instant end = start + duration;
  const auto all = [&](bool (Probe::*condition)() const) {
    return (health.*condition)() && (fresh.*condition)() && (ready.*condition)();
  };
  const auto all_sent = [&] { return all(&Probe::has_sent_all); };
  const auto all_answered = [&] { return all(&Probe::has_all_answers); };
  const auto wrk_ended = [&] { return !wrk || wrk->has_ended(); };
  co_await timeout(loop, duration);
  co_await wait_until(loop, all_sent, kEndCheckPeriod);
  co_await wait_until(loop, all_answered, kEndCheckPeriod, end + probing.patience);
  Round round{{{}, health.finish(), fresh.finish(), ready.finish()}, end};

  co_await wait_until(loop, wrk_ended, kEndCheckPeriod, end + kTimeForWrkToEnd);
  if (wrk) round.figures.load = wrk->figures();
  co_return round;
}

Task<int> ask_health(Loop& loop, const Probing& probing) {
  Probe probe{loop, probing.health};
  const int status = co_await probe.ask_once(5s);
  co_return status;
}

Task<bool> recover(Loop& loop, const Probing& probing, Instant not_before, Instant deadline,
                   Duration quick) {
  co_await timeout(loop, not_before - Clock::now());
  Probe probe{loop, probing.health};
  int quick_answers = 0;
  while (quick_answers < kQuickAnswersToRecover) {
    const Instant asked = Clock::now();
    if (asked > deadline && quick_answers == 0) co_return false;
    const int status = co_await probe.ask_once(std::max(deadline - asked, quick));
    const bool is_well = is_success(status) && Clock::now() - asked < quick;
    quick_answers = is_well ? quick_answers + 1 : 0;
    co_await timeout(loop, 20ms);
  }
  co_return true;
}

// A thread with a short time slice is run as soon as it wakes (Linux 6.12 and later; no privilege
// needed). Otherwise wrk could keep the probe from a core, and that would count as the server's.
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

Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>{seconds});
}

}  // namespace

Round measure_round(const Probing& probing, const Load* load) {
  raise_descriptor_limit();
  ask_to_be_woken_promptly();
  return run_to_end([&](Loop& loop) { return measure(loop, probing, load); });
}

void check_health_url(const Probing& probing) {
  const int status = run_to_end([&](Loop& loop) { return ask_health(loop, probing); });
  const std::string url = probing.health.without_secrets();
  if (status == 0) throw std::runtime_error{url + " gave no HTTP answer within 5 s, with no load"};
  if (status >= 400 && status < 500) {
    throw std::runtime_error{
        fmt::format("{} answers {}; name the health check with --health URL", url, status)};
  }
}

bool wait_for_recovery(const Probing& probing, const Round& round, std::size_t connections,
                       const ProbeFigures& idle) {
  // Work that was moved off the loop does not show in a health check. But wrk abandoned one
  // request on each connection, and the rate it saw says how long those take to drain.
  const double rate = round.figures.load.ok_per_s;
  const Duration backlog =
      from_seconds(rate > 0 ? 1.25 * static_cast<double>(connections) / rate : 0);
  const Instant deadline = round.load_ended + probing.patience;
  const Duration quick = 25ms + from_seconds(3 * idle.p50_ms / 1000);
  return run_to_end([&](Loop& loop) {
    return recover(loop, probing, std::min(round.load_ended + backlog, deadline), deadline + 1s,
                   quick);
  });
}

}  // namespace looplab::loadtests
