#pragma once

#include <array>
#include <list>
#include <memory>
#include <vector>

#include "server/http/limits.h"
#include "server/loop/loop.h"

namespace looplab::http {

class Connection;

// What an open connection is waiting for. All but the last are up to the client, and time out.
enum class Wait { request, head, body, client_to_read, client_to_close, handler };

// Owns the open connections, in one line per kind of wait. A connection always joins at the
// back, so whoever has waited longest is at a front, and no connection needs a timer.
class ConnectionTable {
 public:
  struct Entry {
    std::shared_ptr<Connection> connection;
    Wait wait;
    Instant since;
  };
  using Place = std::list<Entry>::iterator;

  ConnectionTable(Loop& loop, const Limits& limits) : loop_{loop}, limits_{limits} {}

  Place add(std::shared_ptr<Connection> connection);
  void start_waiting(Place place, Wait wait);
  void remove(Place place);

  std::size_t size() const;
  std::vector<std::shared_ptr<Connection>> all() const;

  // Makes room by closing the connection that has waited longest for its client.
  void close_longest_waiting();

  // Times connections out. Returns false if it gave way to other work before it had finished.
  bool enforce_limits();

 private:
  std::list<Entry>& line(Wait wait) { return lines_[static_cast<std::size_t>(wait)]; }
  bool expire(Wait wait, Duration allowed, Instant give_way_at);
  void cap_unsent_bytes();

  Loop& loop_;
  const Limits& limits_;
  std::array<std::list<Entry>, static_cast<std::size_t>(Wait::handler) + 1> lines_;
};

}  // namespace looplab::http
