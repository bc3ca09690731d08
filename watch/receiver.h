#pragma once

#include <filesystem>
#include <list>
#include <thread>

#include "watch/blocking.h"
#include "watch/threads/processes.h"
#include "watch/watched_process.h"

namespace looplab::watch {

struct ServedRoute {
  std::string fingerprint;
};

// Besides the agent's own milestones there is "ended", for its connection.
using News = std::variant<Hello, Milestone, PoolRecord, Script, Evidence, Gap, ServedRoute>;

// Listens for agents on a Unix socket. Its thread reads their records, and samples their loops'
// threads. It wakes an agent with a byte whenever its loop is busy, so an idle one needs no timer.
class Receiver {
 public:
  using OnNews = std::function<void(pid_t process, News news)>;  // on the receiver's thread

  // Throws if it cannot listen. Only an agent that knows `key` is heard.
  Receiver(std::filesystem::path socket, std::string key, OnNews on_news);
  ~Receiver();
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;

  // Its destructor reads what has been sent by then. Agents that live on then stop too.
  void start();

 private:
  struct Connection {
    int socket = -1;
    pid_t process = 0;
    std::string unread;
    std::optional<WatchedProcess> watched;     // once it has said hello
    std::unique_ptr<threads::ExitWatch> exit;  // until it has said that it exits
  };

  struct Silence {
    pid_t process;
    Instant began;
    std::unique_ptr<threads::ExitWatch> exit;
  };

  void run(const std::stop_token& stop);
  bool serve_ready_sockets(Duration longest_wait);
  bool read_from(Connection& connection);
  void handle(Connection& connection, Record record);
  void end(Connection& connection);
  void check_on_the_silent(Instant closed_before);

  const std::filesystem::path path_;
  const std::string key_;
  const OnNews on_news_;
  int listener_;
  std::list<Connection> connections_;
  std::list<Silence> silences_;  // of agents that went without a word
  std::jthread thread_;
};

}  // namespace looplab::watch
