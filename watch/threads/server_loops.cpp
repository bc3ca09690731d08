#include "watch/threads/server_loops.h"

#include <unistd.h>

#include <algorithm>

#include "watch/threads/thread_reader.h"

namespace looplab::threads {

void ServerLoops::search() {
  epolls_.clear();
  std::map<bool, std::map<Inode, ServerSocket>> sockets_by_network;  // ours, and the server's own
  for (const pid_t process : with_descendants(roots_)) {
    for (const auto& [descriptor, target] : descriptors_of(process)) {
      if (target != "anon_inode:[eventpoll]") continue;
      const bool is_near = shares_our_network(process);
      if (!sockets_by_network.contains(is_near))
        sockets_by_network[is_near] = server_sockets(process);

      ServerLoop loop{.process = process, .epoll = descriptor};
      for (const Inode inode : watched_by_epoll(process, descriptor)) {
        const auto socket = sockets_by_network[is_near].find(inode);
        if (socket == sockets_by_network[is_near].end()) continue;
        loop.sockets.insert(inode);
        if (is_near && socket->second.port != 0) loop.ports.insert(socket->second.port);
      }
      if (!loop.sockets.empty()) epolls_.push_back(std::move(loop));
    }
  }
}

std::vector<ServerLoop> ServerLoops::loops() {
  const auto has_ended = [](const ServerLoop& loop) { return threads_of(loop.process).empty(); };
  if (epolls_.empty() || std::ranges::any_of(epolls_, has_ended)) search();
  std::vector<ServerLoop> loops;
  for (ServerLoop loop : epolls_) {
    loop.thread = thread_that_polls(loop.process, loop.epoll).value_or(0);
    if (loop.thread != 0) loops.push_back(std::move(loop));
  }
  return loops;
}

// Threads that take turns at one epoll, as in Go, are a scheduler: none of them is "the loop".
std::optional<pid_t> ServerLoops::thread_that_polls(pid_t process, int epoll) {
  Pids& pollers = pollers_[{process, epoll}];
  const std::vector<pid_t> threads = threads_of(process);
  std::erase_if(pollers, [&](pid_t thread) { return std::ranges::count(threads, thread) == 0; });
  Pids possible_pollers;
  for (const pid_t thread : threads) {
    const std::optional<int> polled = ThreadReader{process, thread}.polled_descriptor();
    if (polled == epoll) pollers.insert(thread);
    if (polled == ThreadReader::kUnknownDescriptor) possible_pollers.insert(thread);
  }
  // Runtimes keep further loops on helper threads, and serve from the main one.
  if (possible_pollers.contains(process)) pollers.insert(process);
  if (possible_pollers.size() == 1 && !pollers.contains(process)) pollers.merge(possible_pollers);
  return pollers.size() == 1 ? std::optional{*pollers.begin()} : std::nullopt;
}

bool ServerLoops::is_readable() const {
  const auto can_read = [](pid_t process) {
    return access((directory_of(process) / "fd").c_str(), R_OK) == 0 || errno == ENOENT;
  };
  return !roots_.empty() && std::ranges::all_of(with_descendants(roots_), can_read);
}

}  // namespace looplab::threads
