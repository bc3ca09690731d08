#include "watch/threads/loop_sampler.h"

#include <algorithm>

namespace looplab::threads {
namespace {

constexpr Duration kSamplePeriod = 10ms;
constexpr Duration kSearchPeriod = 1s;
constexpr Duration kClockTick = 10ms;  // the coarsest by which a kernel dates a socket's input

// A loop that reads its input within this share of the client's wait is not why the client waits.
constexpr int kWaitOverPromptRead = 10;

}  // namespace

LoopSampler::LoopSampler(ServerLoops& server, Wait wait, Duration worrying)
    : server_{server}, wait_{std::move(wait)}, worrying_{worrying} {
  server.search();
  loops_ = server.loops();
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void LoopSampler::run(const std::stop_token& stop) {
  for (Instant searched = Clock::now(); !stop.stop_requested();) {
    if (wait_() > worrying_ && !loops_.empty()) {
      sample_while_client_waits(stop);
    } else if (Clock::now() > searched + kSearchPeriod) {
      loops_ = server_.loops();
      searched = Clock::now();
    } else {
      std::this_thread::sleep_for(kSamplePeriod);
    }
  }
}

void LoopSampler::sample_while_client_waits(const std::stop_token& stop) {
  std::vector<SampledLoop> loops;
  for (const ServerLoop& loop : loops_)
    loops.push_back({loop, {loop.process, loop.thread}, throttled_ms(loop.process)});

  std::vector<TimeSpent> totals(loops.size());
  for (;;) {
    std::this_thread::sleep_for(kSamplePeriod);
    const std::vector<TimeSpent> spent = look(loops, wait_());
    if (wait_() <= worrying_ || stop.stop_requested()) break;  // the look may have come too late
    for (std::size_t i = 0; i < loops.size(); ++i) totals[i] += spent[i];
  }
  for (std::size_t i = 0; i < loops.size(); ++i) {
    separate_throttling(totals[i], throttled_ms(loops[i].process) - loops[i].throttled_before_ms);
    time_by_program_[name_of(loops[i].process)] += totals[i];
  }
}

// A loop that is busy but responsive is running too, and so is a worker beside the blocked one. So
// the time goes to the loops that leave input unread, and the server is free if it reads all.
std::vector<TimeSpent> LoopSampler::look(std::vector<SampledLoop>& loops, Duration waited) {
  std::set<std::uint16_t> ports;
  for (const ServerLoop& loop : loops) ports.insert(loop.ports.begin(), loop.ports.end());
  const Duration prompt = std::max(waited / kWaitOverPromptRead, kClockTick);

  bool is_reached = ports.empty();  // as far as can be told
  bool reads_promptly = false;
  std::set<const ServerLoop*> behind;
  for (const Input& input : inputs_to(ports)) {
    if (input.age <= waited + kClockTick) is_reached = true;
    if (!input.is_unread && input.age <= prompt) reads_promptly = true;
    if (!input.is_unread || input.age <= prompt) continue;
    // A connection that is newer than our list of them may be any loop's on its port.
    const auto owns = [&](const ServerLoop& loop) { return loop.sockets.contains(input.inode); };
    const bool is_new = std::ranges::none_of(loops, owns);
    for (const ServerLoop& loop : loops) {
      if (is_new ? loop.ports.contains(input.port) : owns(loop)) behind.insert(&loop);
    }
  }

  std::vector<TimeSpent> spent(loops.size());
  double free_ms = 0;
  bool is_free = true;
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const bool is_behind = behind.contains(&loops[i]);
    const TimeSpent seen = loops[i].reader.look(loops[i].epoll, is_behind);
    const bool may_be_why = behind.empty() ? !reads_promptly : is_behind;
    free_ms = std::max(free_ms, seen.total_ms());
    if (!may_be_why || seen.main_cause() == Cause::loop_free) continue;
    spent[i] = seen;
    is_free = false;
  }
  if (is_free && !is_reached) was_not_reached_ = true;
  if (is_free && is_reached) spent.back()[Activity::turning] = free_ms;
  return spent;
}

LoopSamples LoopSampler::finish() {
  thread_ = {};
  LoopSamples samples;
  double most_ms = 0;
  for (const auto& [program, time] : time_by_program_) {
    samples.time += time;
    if (time.total_ms() > most_ms) samples.program = program;
    most_ms = std::max(most_ms, time.total_ms());
  }
  if (samples.time.total_ms() > 0) return samples;
  if (was_not_reached_) samples.obstacle = Obstacle::not_reached;
  if (loops_.empty())
    samples.obstacle = server_.is_readable() ? Obstacle::no_event_loop : Obstacle::unreadable;
  return samples;
}

}  // namespace looplab::threads
