#pragma once

#include <array>
#include <list>
#include <memory>

#include "server/http/limits.h"
#include "server/loop/loop.h"

namespace looplab::http {

class Connection;

// What a connection is waiting for. docs/architecture.md draws the transitions.
enum class ConnectionState {
  idle,           // the next request
  reading_head,   // the rest of its head
  reading_body,   // the rest of its body
  handling,       // its handler
  streaming_in,   // the client to send the piece that its handler awaits
  streaming_out,  // the client to take what its handler has written
  writing,        // the client to take its replies; until then nothing more is served
  finishing,      // the client to take its last reply
  lingering,      // the client to close: closing on unread input could destroy that reply
  closed,         // libuv's close callback, which destroys the connection
};

// Owns the connections, in one queue for each state. A connection always joins at the back, so
// whoever has waited longest is at a front, and no connection needs a timer.
class ConnectionTable {
 public:
  using State = ConnectionState;

  struct Entry {
    std::shared_ptr<Connection> connection;
    State state;
    Instant since;
  };
  using Iterator = std::list<Entry>::iterator;  // valid for the connection's whole life

  ConnectionTable(Loop& loop, const Limits& limits) : loop_{loop}, limits_{limits} {}

  Iterator add(std::shared_ptr<Connection> connection);
  void move(Iterator entry, State state) noexcept;  // and restarts its clock
  void destroy(Iterator entry) noexcept;

  std::size_t open_count() const;
  std::size_t unsent_bytes() const;

  // Calls `action` on each connection in `state`. It may move that connection to another state.
  void for_each(State state, void (Connection::*action)());
  void for_each_open(void (Connection::*action)());

  // Whether there is room for one more, if need be after closing one whose client is slow.
  bool make_room();

  // Times connections out. Returns false if its time budget ran out first.
  bool enforce_limits();

 private:
  std::list<Entry>& queue(State state) { return queues_[static_cast<std::size_t>(state)]; }
  bool expire(State state, Duration allowed, Instant budget_end);
  std::size_t sum_over_holders(std::size_t (Connection::*bytes)() const) const;
  void cap_unsent_bytes();

  Loop& loop_;
  const Limits& limits_;
  std::array<std::list<Entry>, static_cast<std::size_t>(State::closed) + 1> queues_;
};

}  // namespace looplab::http
