#pragma once

#include <list>
#include <memory>
#include <optional>

#include "loadtests/client/probe_connection.h"
#include "loadtests/client/target.h"
#include "loadtests/measure/ticker.h"
#include "loadtests/results/result.h"
#include "server/loop/task.h"

namespace looplab::loadtests {

// Asks one URL on a fixed schedule, whether or not earlier probes have been answered. A prober
// that waited for each answer would see a long stall as one slow sample among many quick ones.
class Probe {
 public:
  // Each probe takes a fresh connection, unless some have been opened beforehand.
  Probe(Loop& loop, const Target& target);

  // One unrecorded request on a new connection. Gives its status, or 0 if none came in time.
  Task<int> ask_once(Duration patience);

  // Opens connections and has each one answered. A blocked server may accept only one a turn,
  // so a probe that connected during the load would cause the delay that it reports.
  // It leaves the server room for `spare` more.
  Task<> open_connections(std::size_t spare);

  void start(Instant first, Duration period, std::size_t count);
  bool has_sent_all() const { return ticker_->has_finished(); }
  bool has_all_answers() const { return has_sent_all() && unanswered_ == 0; }

  // Probes that are still unanswered count as failed, with the time that they have waited.
  ProbeFigures finish();

 private:
  struct Record {
    Instant due;
    Instant sent;
    std::optional<Instant> ended;
    int status = 0;
  };

  void on_tick(Instant due);
  void send(std::size_t index);
  ProbeConnection* next_open_connection();
  ProbeConnection& connect();
  void replace_lost_connection();

  Loop& loop_;
  Address address_;
  std::string keeping_request_;
  std::string closing_request_;
  std::list<ProbeConnection> connections_;  // the least recently used first
  std::size_t connections_wanted_ = 0;
  std::optional<Ticker> ticker_;
  std::vector<Record> records_;
  std::size_t unanswered_ = 0;
  std::size_t on_new_connections_ = 0;
};

}  // namespace looplab::loadtests
