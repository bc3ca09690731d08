#include "lessons/rules.h"

namespace looplab::lessons {
namespace {

constexpr const char* kTopToBottom =
    "Code runs from top to bottom, and an async function runs at once up to its first await.";
constexpr const char* kRunToCompletion = "Running code ends before anything that it queued.";
constexpr const char* kQueuesFirst =
    "The loop takes its next callback only when the running code has ended and the tick and "
    "microtask queues are both empty.";

// Between two callbacks of the loop.
const char* rule_of_phases(std::string_view earlier, std::string_view later) {
  if (earlier != later) {
    return "The phases come round in a fixed order: timers, pending, poll, check, close. A timer "
           "runs only once it is due, and I/O once it has ended.";
  }
  if (later == "timers") {
    return "Timers of one delay share a list, and a delay below 1 ms counts as 1 ms. The list that "
           "expires first runs all of its timers that are due, and then the next list does.";
  }
  if (later == "check") return "Immediates run in the order in which they were queued.";
  if (later == "close") {
    return "Handles closed in one turn are called back last first, and the rest in later turns.";
  }
  return "I/O is called back in the order in which it ends.";
}

// Within one callback of the loop, and what is drained after it.
const char* rule_of_queues(std::string_view earlier, std::string_view later) {
  if (earlier == "rejections" || later == "rejections") {
    return "Unhandled rejections are reported once the tick and microtask queues are both empty.";
  }
  if (earlier == "callback") return kRunToCompletion;
  if (earlier == "tick") {
    return later == "tick" ? "The tick queue is first in, first out."
                           : "All ticks run before any microtask that is waiting.";
  }
  if (later == "microtask") {
    return "The microtask queue is first in, first out. A then or an await joins it only when its "
           "promise settles, and a promise resolved with another settles two microtasks later.";
  }
  return "Once microtasks have begun they all run, new ones too, before the next tick.";
}

}  // namespace

std::string rule_between(const Event& earlier, const Event& later) {
  if (earlier.callback == later.callback) return kTopToBottom;
  if (earlier.outer_callback == later.outer_callback) {
    return earlier.is_top_level() ? kRunToCompletion : rule_of_queues(earlier.queue, later.queue);
  }
  if (later.phase == "exit") return "Exit listeners run when the loop has stopped.";
  if (earlier.phase == "entry" || earlier.phase == "exit") return kQueuesFirst;
  const std::string rule = rule_of_phases(earlier.phase, later.phase);
  return earlier.queue == "callback" ? rule : std::string{kQueuesFirst} + ' ' + rule;
}

std::string rule_for(const Events& events, std::size_t place) {
  const Event& event = events[place];
  const Event previous = place == 0 ? Event{} : events[place - 1];
  std::string rule = rule_between(previous, event);
  if (event.queue != "microtask") return rule;
  if (event.is_top_level()) return rule + " An ES module's top level is itself a microtask.";
  if (event.outer_callback != previous.outer_callback) {
    return rule +
           " This line was a microtask after that callback, as when a timer settles an "
           "awaited promise.";
  }
  return rule;
}

}  // namespace looplab::lessons
