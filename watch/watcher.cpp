#include "watch/watcher.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "watch/agents/install.h"
#include "watch/agents/node/attribution.h"
#include "watch/agents/python/attribution.h"

namespace looplab::watch {
namespace {

constexpr std::size_t kMostKept = 1000;  // of anything that a long watch could pile up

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
    working_directory();
    agent_ = install_agents();
    const AgentSettings agent{agent_.parent_path() / ("looplab-" + random_word()), random_word(),
                              settings.threshold_ms, settings.names_requests};
    receiver_.emplace(agent.socket, agent.key, enqueue);
    environment_ = environment_for(agent_, agent, command);
  } catch (const std::runtime_error& error) {
    add_gap(0, {Gap::Kind::not_installed, error.what()});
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
    const std::scoped_lock lock{findings_mutex_};
    for (auto& [process, item] : news) {
      try {
        handle(process, item);
      } catch (const std::exception&) {  // which would end looplab, and the program with it
        add_gap(process, {Gap::Kind::lost_records});
      }
    }
    if (Clock::now() < next_census) continue;
    try {
      take_census();
    } catch (const std::exception&) {  // the next one will do
    }
    next_census = Clock::now() + census_period(Clock::now() - began);
  }
}

void Watcher::handle(pid_t id, News& news) {
  if (auto* gap = std::get_if<Gap>(&news)) return add_gap(id, std::move(*gap));
  if (auto* served = std::get_if<ServedRoute>(&news)) {
    if (watched_.served.size() < kMostKept) watched_.served.insert(std::move(served->fingerprint));
    return;
  }
  Process& process = processes_[id];
  if (const auto* hello = std::get_if<Hello>(&news)) {
    process.milestones.clear();  // its id may have been another's
    process.explainer = hello->language == "python" ? python::make_explainer(agent_)
                                                    : node::make_explainer(agent_, scripts_);
    watched_.saw_program = true;
  }
  if (const auto* milestone = std::get_if<Milestone>(&news)) add_milestone(id, *milestone);
  if (!process.explainer) return settle(process);
  if (auto* script = std::get_if<Script>(&news)) process.explainer->add(std::move(*script));
  if (const auto* evidence = std::get_if<Evidence>(&news)) add_stall(id, *evidence);
  if (const auto* pool = std::get_if<PoolRecord>(&news)) add_pool(id, *pool);
  settle(process);
}

void Watcher::add_milestone(pid_t id, const Milestone& milestone) {
  const auto& [name, at_ms, status] = milestone;
  Process& process = processes_.at(id);
  if (!process.milestones.try_emplace(name, at_ms).second) return;
  watched_.saw_end_of_startup |= name == "listened" || name == "waited";
  if (name == "listened" && watched_.listeners.size() < kMostKept) watched_.listeners.insert(id);
  if (name == "ended") process.explainer.reset();
  if (name == "lost") add_gap(id, {Gap::Kind::lost_records});
  if (name == "second loop") add_gap(id, {Gap::Kind::second_loop});
  if (status != 0 && process.milestones.contains("listened"))
    add_gap(id, {.kind = Gap::Kind::crashed, .status = status, .at_ms = at_ms});
}

void Watcher::add_pool(pid_t id, const PoolRecord& record) {
  PoolSample sample{
      {record.name, record.threads, record.full_ms}, static_cast<std::uint64_t>(id), record.at_ms};
  for (const PoolJob& job : record.jobs)
    sample.users.push_back(processes_.at(id).explainer->user_of(job));
  watched_.pools.push_back(std::move(sample));
}

void Watcher::add_stall(pid_t id, const Evidence& evidence) {
  Process& process = processes_.at(id);
  LoopStall stall = explain(evidence, *process.explainer, settings_);
  stall.process = id;
  stall.began =
      std::chrono::system_clock::now() - (Clock::now().time_since_epoch() - from_ms(stall.at_ms));
  // A stall is known by when it began, so that stays as it was first told.
  if (const auto told = process.unsettled.find(evidence.turn); told != process.unsettled.end())
    stall.began = told->second.began;
  stall.is_startup = process.is_in_startup(stall);
  if (on_stall_) on_stall_(stall);
  process.unsettled[evidence.turn] = std::move(stall);
}

void Watcher::add_gap(pid_t id, Gap gap) {
  gap.process = id;
  if (watched_.gaps.size() < kMostKept) watched_.gaps.push_back(std::move(gap));
}

// A stall that came before any rest is start-up after all, if its process goes on to listen.
void Watcher::settle(Process& process) {
  const bool is_startup_known = process.milestones.contains("listened") ||
                                process.milestones.contains("ended") ||
                                process.unsettled.size() > kMostKept;
  for (auto each = process.unsettled.begin(); each != process.unsettled.end();) {
    LoopStall& stall = each->second;
    stall.is_startup = process.is_in_startup(stall);
    const bool is_settled =
        stall.is_final && (is_startup_known || process.follows(stall, "rested"));
    if (is_settled) watched_.stalls.push_back(std::move(stall));
    each = is_settled ? process.unsettled.erase(each) : std::next(each);
  }
}

bool Watcher::Process::follows(const LoopStall& stall, const char* milestone) const {
  return milestones.contains(milestone) &&
         milestones.at(milestone) < stall.at_ms + stall.length_ms / 2;
}

// Start-up lasts until a process listens or has had a rest. If it never listens, until it waits.
// Until it listens, the loading of modules is start-up too, however long a compiler kept it
// waiting.
bool Watcher::Process::is_in_startup(const LoopStall& stall) const {
  if (follows(stall, "listened")) return false;
  if (stall.loads_modules) return true;
  if (!milestones.contains("listened")) return !follows(stall, "waited");
  const bool ended_in_listening =
      std::abs(milestones.at("listened") - stall.at_ms - stall.length_ms) < 1;
  return ended_in_listening || !follows(stall, "rested");
}

// A server may start a child every second for months. One that has just ended may yet be found to
// have crashed.
void Watcher::take_census() {
  std::erase_if(processes_, [this](const auto& each) {
    const auto& [id, process] = each;
    const bool has_gone =
        process.milestones.contains("ended") && !threads::is_running(id) &&
        from_ms(process.milestones.at("ended")) + 5s < Clock::now().time_since_epoch();
    if (has_gone) census_.forget(id);
    return has_gone;
  });
  census_.take(watched_processes());
}

threads::Pids Watcher::watched_processes() const {
  threads::Pids watched;
  for (const auto& [id, process] : processes_) watched.insert(id);
  return watched;
}

Watched Watcher::take() {
  const std::scoped_lock lock{findings_mutex_};
  std::vector<LoopStall> stalls = std::exchange(watched_.stalls, {});
  std::vector<PoolSample> pools = std::exchange(watched_.pools, {});
  Watched watched = watched_;
  watched.pools = std::move(pools);
  watched.stalls = std::move(stalls);
  for (const auto& [id, process] : processes_) {
    if (process.explainer) ++watched.processes;
    for (const auto& [turn, stall] : process.unsettled) watched.unsettled.push_back(stall);
  }
  std::ranges::move(census_.gaps(watched_processes(), !watched.listeners.empty()),
                    std::back_inserter(watched.gaps));
  return watched;
}

Watched Watcher::finish() {
  stop();
  Watched watched = take();
  for (LoopStall& stall : std::exchange(watched.unsettled, {}))
    watched.stalls.push_back(std::move(stall));
  std::ranges::stable_sort(watched.stalls, {}, &LoopStall::at_ms);
  return watched;
}

}  // namespace looplab::watch
