#pragma once

#include <list>
#include <optional>

#include "loadtests/client/client.h"
#include "loadtests/load/ticker.h"
#include "loadtests/measure/sample_log.h"

namespace looplab::loadtests {

// Asks one URL on a fixed schedule, whether or not earlier probes have been answered. A prober
// that waited for each answer would see a long stall as one slow sample among many quick ones.
class Probe {
 public:
  // Connections are used in rotation. With this many, none is idle for long enough to be closed.
  static constexpr Duration kUsualWait = 640ms;

  Probe(Loop& loop, const Target& target, double rate);

  // Has connections accepted beforehand, but leaves the server room for `spare` more. If it keeps
  // none open, each probe takes a new one.
  // There are enough for every probe within `longest_wait` to have one to itself. Gives
  // the longest that the server kept it waiting.
  Task<Duration> open(std::size_t spare, Duration longest_wait);

  // Samples are dated from `origin`, and the first is due `delay` after it.
  void start(Instant origin, Duration delay, Duration duration);
  void stop() { ticker_.reset(); }
  bool has_sent_all() const { return !ticker_ || ticker_->has_finished(); }
  bool has_all_answers() const { return has_sent_all() && log_.unanswered() == 0; }
  Duration longest_wait() const { return log_.longest_wait(); }

  // Probes that are still unanswered count as failed, with the time that they have waited.
  Task<ProbeFigures> finish();

 private:
  Task<> take_sample(Instant due);
  Client& choose_client();
  void replace_lost_connection();

  Loop& loop_;
  const Target& target_;
  const double rate_;
  Message message_;
  std::list<Client> clients_;         // the least recently used first
  std::size_t connections_kept_ = 0;  // those above this are not replaced if the server closes them
  std::optional<Ticker> ticker_;
  SampleLog log_{kMostSamplesKept};
};

}  // namespace looplab::loadtests
