#include "watch/census.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "watch/agents/install.h"

namespace looplab::watch {

namespace {

constexpr std::size_t kMostUnwatched = 1000;

// A supervisor, such as gunicorn's, has no epoll. A forked child may only have its parent's.
bool runs_own_loop(pid_t process, const std::map<int, std::string>& descriptors) {
  const auto is_epoll = [](const auto& each) { return each.second == "anon_inode:[eventpoll]"; };
  if (std::ranges::none_of(descriptors, is_epoll)) return false;
  const auto read = [](pid_t id, const char* file) {
    return threads::read_proc_file(threads::directory_of(id) / file);
  };
  const std::string status = read(process, "status");
  const std::size_t parent = status.find("PPid:");
  return parent != std::string::npos &&
         read(process, "cmdline") != read(std::atoi(&status[parent + sizeof "PPid"]), "cmdline");
}

}  // namespace

void Census::take(const threads::Pids& watched) {
  const threads::Pids processes = threads::with_descendants({getpid()});
  std::erase_if(unwatched_, [&](const auto& each) {
    const auto& [process, known] = each;
    const bool is_evidence =
        (known.listens || known.lacks_agent) && unwatched_.size() < kMostUnwatched;
    return !is_evidence && !processes.contains(process);
  });
  for (const pid_t process : processes) {
    if (process == getpid() || watched.contains(process)) continue;
    Unwatched& known = unwatched_[process];
    if (!threads::is_running(process)) continue;
    known.name = threads::name_of(process);
    // Between a fork and its exec, a child looks like its parent, and so is judged afresh each
    // time.
    const std::map<int, std::string> descriptors = threads::descriptors_of(process);
    const bool is_node = known.name.starts_with("node");
    const bool is_looping_python =
        known.name.starts_with("python") && runs_own_loop(process, descriptors);
    known.could_be_watched = is_node || is_looping_python || known.has_looped;
    known.has_looped |= is_looping_python;
    known.lacks_agent = known.has_looped || (is_node && lacks_node_agent(process));

    std::set<std::string> sockets;
    for (const auto& [descriptor, target] : descriptors) {
      if (target.starts_with("socket:")) sockets.insert(target);
    }
    if (std::exchange(known.sockets_checked, sockets) == sockets || sockets.empty()) continue;
    known.listens |= threads::listens_on_a_port(process);
  }
}

std::vector<Gap> Census::gaps(const threads::Pids& watched, bool does_watched_listen) const {
  std::vector<Gap> gaps;
  for (const auto& [process, known] : unwatched_) {
    const bool matters = does_watched_listen ? known.listens && known.could_be_watched
                                             : known.listens || known.lacks_agent;
    if (matters && !watched.contains(process))
      gaps.push_back({Gap::Kind::unwatched, known.name, static_cast<std::uint64_t>(process)});
  }
  return gaps;
}

}  // namespace looplab::watch
