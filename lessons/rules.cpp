#include "lessons/rules.h"

#include <fmt/format.h>

namespace looplab::lessons {
namespace {

constexpr const char* kTopToBottom =
    "Code runs from top to bottom, and an async function runs at once up to its first await.";
constexpr const char* kExecutor =
    "The function given to new Promise runs at once, like any other call. It is not queued.";
constexpr const char* kRunToCompletion = "Running code ends before anything that it queued.";
constexpr const char* kModuleEntry =
    "An ES module's entry is itself a microtask, so the other microtasks run before any tick.";
constexpr const char* kQueuesFirst =
    "The loop takes its next callback only when the running code has ended and the tick and "
    "microtask queues are both empty.";

bool is_immediate_of_same_turn(const Event& event) {
  return event.phase == "check" && (event.queued_in == "poll" || event.queued_in == "timers");
}

std::string rule_of_same_turn(const Event& immediate) {
  return fmt::format(
      "The immediate was queued in the {} phase. From there, the loop reaches check before it "
      "comes round to timers again.",
      immediate.queued_in);
}

const char* rule_of_timers(const Event& earlier, const Event& later) {
  if (earlier.delay_ms == later.delay_ms) {
    return "Timers of one delay run in the order in which they were set, and an interval is set "
           "again each time it fires. A delay below 1 ms counts "
           "as 1 ms.";
  }
  return "Timers run as they fall due, and a timer is due at the time it was set plus its delay. "
         "Where several are overdue, those of one delay run together.";
}

// Between two callbacks of the loop.
std::string rule_of_phases(const Event& earlier, const Event& later) {
  if (earlier.phase != later.phase) {
    if (earlier.phase == "check" && later.phase == "timers") {
      return is_immediate_of_same_turn(earlier)
                 ? rule_of_same_turn(earlier)
                 : "The loop reached the check phase before it found that timer due.";
    }
    if (earlier.phase == "timers" && later.phase == "check") {
      return "The timer was already due when the loop reached the timers phase, and check comes "
             "after that.";
    }
    return "The phases come round in a fixed order: timers, pending, poll, check, close. A timer "
           "runs only once it is due, and I/O once it has ended.";
  }
  if (later.phase == "timers") return rule_of_timers(earlier, later);
  if (later.phase == "check") return "Immediates run in the order in which they were queued.";
  if (later.phase == "close") {
    return "Handles closed in one turn are called back last first, and the rest in later turns.";
  }
  return "I/O is called back in the order in which it ends.";
}

// Within one callback of the loop, and what is drained after it.
const char* rule_of_queues(const Event& earlier, const Event& later) {
  if (earlier.queue == "rejections" || later.queue == "rejections") {
    return "Unhandled rejections are reported once the tick and microtask queues are both empty.";
  }
  if (earlier.is_top_level() || earlier.queue == "callback") return kRunToCompletion;
  if (earlier.queue == "tick") {
    return later.queue == "tick" ? "The tick queue is first in, first out."
                                 : "All ticks run before any microtask that is waiting.";
  }
  if (later.queue == "microtask") {
    return "The microtask queue is first in, first out. A then or an await joins it only when its "
           "promise settles, and a promise resolved with another settles two microtasks later.";
  }
  if (later.is_in_module && later.phase == "entry") return kModuleEntry;
  return "Once microtasks have begun they all run, new ones too, before the next tick.";
}

std::string rule_of_callbacks(const Event& earlier, const Event& later) {
  if (earlier.callback == later.callback) return kTopToBottom;
  if (earlier.outer_callback == later.outer_callback) return rule_of_queues(earlier, later);
  if (later.phase == "exit") return "Exit listeners run when the loop has stopped.";
  if (earlier.phase == "entry" || earlier.phase == "exit") return kQueuesFirst;
  const std::string rule = rule_of_phases(earlier, later);
  return earlier.queue == "callback" ? rule : std::string{kQueuesFirst} + ' ' + rule;
}

}  // namespace

std::string rule_between(const Event& earlier, const Event& later) {
  const bool is_the_reason =
      earlier.is_in_executor && earlier.outer_callback == later.outer_callback;
  return is_the_reason ? kExecutor : rule_of_callbacks(earlier, later);
}

std::string rule_for(const Events& events, std::size_t place) {
  const Event& event = events[place];
  const Event previous = place == 0 ? Event{} : events[place - 1];
  if (event.is_in_executor && event.callback == previous.callback) return kExecutor;
  const bool is_new_callback = event.outer_callback != previous.outer_callback;
  std::string rule = previous.phase != "check" && is_immediate_of_same_turn(event)
                         ? rule_of_same_turn(event)
                         : rule_of_callbacks(previous, event);
  if (event.queue != "microtask") return rule;
  if (event.is_top_level()) return rule + " An ES module's entry is itself a microtask.";
  if (!is_new_callback) return rule;
  return rule +
         " This line was a microtask after that callback, as when a timer settles an awaited "
         "promise.";
}

}  // namespace looplab::lessons
