#include "lessons/guess.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"

namespace looplab::lessons {
namespace {

// A printed line may hold commas or spaces itself, so the guess is matched against the text
// expected and not split in advance. Returns what follows that text and its separator.
std::optional<std::string_view> after(std::string_view guess, std::string_view text) {
  text = trimmed(text);
  if (!guess.starts_with(text)) return std::nullopt;
  const std::string_view rest = guess.substr(text.size());
  if (trimmed(rest).starts_with(',')) return trimmed(trimmed(rest).substr(1));
  if (rest.empty() || rest.starts_with(' ')) return trimmed(rest);
  return std::nullopt;
}

std::string describe_location(const Event& event) {
  std::string place = event.phase == Phase::entry
                          ? "during the entry"
                          : fmt::format("in the {} phase", name_of(event.phase));
  if (event.queue == Queue::callback) return place;
  return fmt::format("from the {} queue {}", name_of(event.queue), place);
}

std::string explain(std::string_view guess, const Events& events, std::size_t place) {
  const Event& actual = events[place];
  const std::string opening = fmt::format("Line {} is '{}'", place + 1, actual.log->text);
  if (guess.empty()) return opening + ", but your guess ends before it.";

  const auto is_guessed = [&](const Event& event) { return after(guess, event.log->text); };
  const auto meant =
      std::find_if(events.begin() + static_cast<std::ptrdiff_t>(place), events.end(), is_guessed);
  if (meant == events.end()) {
    return fmt::format("{}. You said '{}', which is not among the lines still to come.", opening,
                       trimmed(guess.substr(0, guess.find(','))));
  }
  return fmt::format("{}, not '{}'. It runs {}; '{}' runs later, {}. {}", opening, meant->log->text,
                     describe_location(actual), meant->log->text, describe_location(*meant),
                     rule_between(actual, *meant));
}

}  // namespace

std::optional<std::string> find_mistake(std::string_view guess, const Events& events) {
  guess = trimmed(guess);
  for (std::size_t place = 0; place < events.size(); ++place) {
    const std::optional<std::string_view> rest = after(guess, events[place].log->text);
    if (!rest) return explain(guess, events, place);
    guess = *rest;
  }
  if (guess.empty()) return std::nullopt;
  return fmt::format("The program prints {} lines, and your guess goes on with '{}'.",
                     events.size(), guess);
}

std::string_view rule_between(const Event& earlier, const Event& later) {
  if (earlier.callback == later.callback) {
    return "Code runs from top to bottom, and an async function runs at once up to its first "
           "await.";
  }
  if (earlier.outer_callback != later.outer_callback) {
    if (earlier.queue != Queue::callback || earlier.phase == Phase::entry) {
      return "The loop takes its next callback only when the running code has ended and the tick "
             "and microtask queues are both empty.";
    }
    if (earlier.phase != later.phase) {
      return "The phases come round in a fixed order: timers, pending, poll, check, close.";
    }
    if (earlier.phase == Phase::close) {
      return "Handles closed in one turn are called back last first, and the rest in later turns.";
    }
    return "Timers run in order of expiry, reads as they end, and immediates as they were queued.";
  }
  if (earlier.queue == Queue::callback) return "Running code ends before anything that it queued.";
  if (earlier.queue == later.queue) return "Each queue is first in, first out.";
  if (earlier.queue == Queue::tick) return "All ticks run before any microtask that is waiting.";
  return "Once microtasks have begun they all run, new ones too, before the next tick. "
         "An ES module's entry is itself a microtask.";
}

}  // namespace looplab::lessons
