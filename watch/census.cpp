#include "watch/census.h"

#include <unistd.h>

#include <utility>

#include "watch/agents/node/install.h"

namespace looplab::watch {

constexpr std::size_t kMostKept = 1000;

void Census::take(const threads::Pids& watched) {
  const threads::Pids processes = threads::with_descendants({getpid()});
  std::erase_if(unwatched_, [&](const auto& each) {
    const auto& [process, known] = each;
    const bool is_evidence = (known.listens || known.lacks_agent) && unwatched_.size() < kMostKept;
    return !is_evidence && !processes.contains(process);
  });
  for (const pid_t process : processes) {
    if (process == getpid() || watched.contains(process)) continue;
    Unwatched& known = unwatched_[process];
    if (known.listens || !threads::is_running(process)) continue;
    known.name = threads::name_of(process);
    // Between a fork and its exec, a child looks like its parent, and so is judged afresh each
    // time.
    known.is_node = known.name.starts_with("node");
    known.lacks_agent = known.is_node && node::lacks_agent(process);

    std::set<std::string> sockets;
    for (const auto& [descriptor, target] : threads::descriptors_of(process)) {
      if (target.starts_with("socket:")) sockets.insert(target);
    }
    if (std::exchange(known.sockets_checked, sockets) == sockets || sockets.empty()) continue;
    known.listens = threads::listens_on_a_port(process);
  }
}

std::vector<Gap> Census::gaps(const threads::Pids& watched, bool does_watched_listen) const {
  std::vector<Gap> gaps;
  for (const auto& [process, known] : unwatched_) {
    const bool matters =
        does_watched_listen ? known.listens && known.is_node : known.listens || known.lacks_agent;
    if (matters && !watched.contains(process))
      gaps.push_back({Gap::Kind::unwatched, known.name, static_cast<std::uint64_t>(process)});
  }
  return gaps;
}

}  // namespace looplab::watch
