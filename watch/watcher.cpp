#include "watch/watcher.h"

#include <fmt/format.h>

#include <cmath>
#include <random>
#include <utility>

namespace looplab::watch {
namespace {

std::string random_word() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

// A program that slips away may be brief, and most are started early.
Duration census_period(Duration age) { return std::clamp<Duration>(age / 20, 50ms, 1s); }

}  // namespace

Watcher::Watcher(WatchSettings settings, const std::vector<std::string>& command, OnStall on_stall)
    : settings_{settings}, on_stall_{std::move(on_stall)} {
  const auto enqueue = [this](pid_t process, News news) {
    const std::scoped_lock lock{mutex_};
    news_.emplace_back(process, std::move(news));
    has_news_.notify_one();
  };
  try {
    node::working_directory();
    agent_ = node::install_agent();
    const node::AgentSettings agent{agent_.parent_path() / ("looplab-" + random_word()),
                                    random_word(), settings.threshold_ms};
    receiver_.emplace(agent.socket, agent.key, enqueue);
    environment_ = node::environment_for(agent_, agent, command);
  } catch (const std::runtime_error& error) {
    gaps_.push_back({Gap::Kind::not_installed, error.what()});
  }
}

Watcher::~Watcher() { stop(); }

void Watcher::start() {
  if (!receiver_) return;
  receiver_->start();
  thread_ = std::thread{&Watcher::run, this};
}

void Watcher::stop() {
  receiver_.reset();
  {
    const std::scoped_lock lock{mutex_};
    is_ending_ = true;
  }
  has_news_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Watcher::run() {
  const Instant began = Clock::now();
  Instant next_census = began;
  for (bool is_last = false; !is_last;) {
    std::deque<std::pair<pid_t, News>> news;
    {
      std::unique_lock lock{mutex_};
      has_news_.wait_until(lock, next_census, [this] { return is_ending_ || !news_.empty(); });
      news.swap(news_);
      is_last = is_ending_;
    }
    for (auto& [process, item] : news) {
      try {
        handle(process, item);
      } catch (const std::exception&) {  // which would end looplab, and the program with it
        gaps_.push_back({Gap::Kind::lost_records, "", static_cast<std::uint64_t>(process)});
      }
    }
    if (Clock::now() < next_census) continue;
    census_.take(watched_processes());
    next_census = Clock::now() + census_period(Clock::now() - began);
  }
}

void Watcher::handle(pid_t id, News& news) {
  Process& process = processes_[id];
  const auto add_gap = [&](Gap gap) {
    gap.process = id;
    gaps_.push_back(std::move(gap));
  };
  if (!process.sources && !std::holds_alternative<Milestone>(news))
    process.sources.emplace(agent_, scripts_);
  if (const auto* milestone = std::get_if<Milestone>(&news)) {
    process.milestones.try_emplace(milestone->name, milestone->at_ms);
    if (milestone->name == "ended") process.sources.reset();
    if (milestone->name == "lost") add_gap({Gap::Kind::lost_records});
    if (milestone->status != 0 && process.milestones.contains("listened"))
      add_gap({.kind = Gap::Kind::crashed, .status = milestone->status, .at_ms = milestone->at_ms});
  } else if (auto* script = std::get_if<Script>(&news)) {
    process.sources->add(std::move(*script));
  } else if (const auto* evidence = std::get_if<Evidence>(&news)) {
    LoopStall& stall = stalls_[{evidence->turn, id}] =
        explain(*evidence, *process.sources, settings_);
    stall.process = id;
    if (on_stall_ && !(stall.has_ended && process.is_in_startup(stall))) on_stall_(stall);
  } else {
    add_gap(std::get<Gap>(news));
  }
}

// Start-up lasts until a process listens or has had a rest. If it never listens, until it waits.
// Until it listens, the loading of modules is start-up too, however long a compiler kept it
// waiting.
bool Watcher::Process::is_in_startup(const LoopStall& stall) const {
  const auto follows = [&](const char* name) {
    return milestones.contains(name) && milestones.at(name) < stall.at_ms + stall.length_ms / 2;
  };
  if (follows("listened")) return false;
  if (stall.loads_modules) return true;
  if (!milestones.contains("listened")) return !follows("waited");
  const bool ended_in_listening =
      std::abs(milestones.at("listened") - stall.at_ms - stall.length_ms) < 1;
  return ended_in_listening || !follows("rested");
}

threads::Pids Watcher::watched_processes() const {
  threads::Pids watched;
  for (const auto& [id, process] : processes_) watched.insert(id);
  return watched;
}

Watched Watcher::finish() {
  stop();
  Watched watched{.saw_program = !processes_.empty(), .gaps = gaps_};
  for (const auto& [id, process] : processes_) {
    if (process.milestones.contains("listened")) watched.listeners.insert(id);
    watched.saw_end_of_startup |=
        process.milestones.contains("listened") || process.milestones.contains("waited");
  }
  for (auto& [key, stall] : stalls_)
    (processes_.at(key.second).is_in_startup(stall) ? watched.startup : watched.stalls)
        .push_back(std::move(stall));
  std::ranges::move(census_.gaps(watched_processes(), !watched.listeners.empty()),
                    std::back_inserter(watched.gaps));
  return watched;
}

}  // namespace looplab::watch
