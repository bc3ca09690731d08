#pragma once

#include <stop_token>
#include <string_view>
#include <vector>

#include "lessons/program.h"
#include "server/loop/loop.h"

namespace looplab::lessons {

// One printed line, and where the loop was when it ran.
struct Event {
  const Step* log;
  Phase phase;
  Queue queue;
  Duration at;
  int outer_callback;  // events with the same number ran before the loop moved on
  int callback;        // events with the same number ran without a break
};

using Events = std::vector<Event>;

// Each order seen, the commonest first, with the first run that gave it.
struct ObservedOrder {
  Events events;
  int count;
};
using Tally = std::vector<ObservedOrder>;

struct PoolBusy : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs the program on a real loop of its own, so call it on a thread that has none. Throws a
// ProgramError after 5 s or once `stop` is requested, or PoolBusy if a read was queued by then.
//
// Node takes an uneven while to get from the entry to the first turn, and top-level races turn
// on that. So every run after the first pauses there, for a different time of up to 2 ms.
Tally run_repeatedly(const Program& program, int runs, const std::stop_token& stop = {});

std::vector<std::string_view> order_of(const Events& events);
std::string_view name_of(Phase phase);
std::string_view name_of(Queue queue);

}  // namespace looplab::lessons
