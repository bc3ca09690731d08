#pragma once

#include <optional>

#include "watch/threads/processes.h"
#include "watch/threads/sockets.h"

namespace looplab::threads {

// A thread that waits in epoll for a server's sockets.
struct ServerLoop {
  pid_t process = 0;
  pid_t thread = 0;
  int epoll = 0;
  std::set<Inode> sockets;
  std::set<std::uint16_t> ports;  // of those sockets, if they are in our own network
};

// Finds the event loops of a server in any language: some processes, and all that they start.
class ServerLoops {
 public:
  explicit ServerLoops(Pids roots) : roots_{std::move(roots)} {}

  // Looks for the epoll descriptors that watch the server's sockets. It takes some milliseconds.
  void search();

  // A loop's thread shows itself only while it is idle, so what earlier calls saw is kept.
  std::vector<ServerLoop> loops();

  bool is_readable() const;

 private:
  std::optional<pid_t> thread_that_polls(pid_t process, int epoll);

  Pids roots_;
  std::vector<ServerLoop> epolls_;                 // with no thread yet
  std::map<std::pair<pid_t, int>, Pids> pollers_;  // the threads seen waiting on each epoll
};

}  // namespace looplab::threads
