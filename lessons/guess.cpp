#include "lessons/guess.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "common/text.h"
#include "lessons/rules.h"

namespace looplab::lessons {
namespace {

// A printed line may hold commas or spaces itself, so a guess cannot be split in advance. It is
// read by matching its start against the lines that were printed.
class GuessReader {
 public:
  GuessReader(std::string_view guess, const Events& events) : rest_{trimmed(guess)} {
    std::set<std::string> lower_cased;
    for (const Event& event : events) {
      lines_.insert(trimmed(event.text));
      lower_cased.insert(lower_case(trimmed(event.text)));
    }
    case_matters_ = lower_cased.size() < lines_.size();
    may_run_together_ = std::ranges::all_of(lines_, [](auto line) { return line.size() <= 1; });
  }

  std::string_view rest() const { return rest_; }

  // Passes over `line` if it comes next. A blank one need not be guessed.
  bool take(std::string_view line) {
    const std::optional<std::string_view> rest = after(line);
    if (rest) rest_ = *rest;
    return rest.has_value();
  }

  // The longest of the printed lines that comes next, as "timer 2" is meant before "timer".
  std::optional<std::string_view> next_line() const {
    std::optional<std::string_view> longest;
    for (const std::string_view line : lines_) {
      if (line.size() > longest.value_or("").size() && after(line)) longest = line;
    }
    return longest;
  }

 private:
  std::optional<std::string_view> after(std::string_view line) const {
    if (line.empty()) return rest_;
    const std::string_view start = rest_.substr(0, line.size());
    if (case_matters_ ? start != line : !equals_ignoring_case(start, line)) return std::nullopt;
    const std::string_view tail = rest_.substr(line.size());
    const std::string_view next = trimmed(tail);
    for (const std::string_view separator : {",", "->", "→"}) {
      if (next.starts_with(separator)) return trimmed(next.substr(separator.size()));
    }
    if (next.empty() || next.size() < tail.size() || may_run_together_) return next;
    return std::nullopt;
  }

  std::string_view rest_;
  std::set<std::string_view> lines_;
  bool case_matters_;
  bool may_run_together_;  // as in "bac"
};

std::string location_of(const Event& event) {
  if (event.is_top_level()) return "at the top level";
  std::string place = event.phase == "entry"  ? "during the entry"
                      : event.phase == "exit" ? "at exit"
                                              : fmt::format("in the {} phase", event.phase);
  if (event.queue == "callback") return place;
  return fmt::format("from the {} queue {}", event.queue, place);
}

std::string explain(const GuessReader& guess, const Events& events, std::size_t place) {
  if (place == events.size()) {
    return fmt::format("It has every line in its place, but goes on with '{}' after the last.",
                       guess.rest());
  }
  const Event& actual = events[place];
  const std::string opening = fmt::format("Printed line {} is '{}'", place + 1, actual.text);
  if (guess.rest().empty()) return opening + ", but your guess ends before it.";

  const std::string_view said = guess.next_line().value_or(trimmed(split(guess.rest(), ',')[0]));
  const auto meant = std::find_if(events.begin() + static_cast<std::ptrdiff_t>(place), events.end(),
                                  [&](const Event& each) { return trimmed(each.text) == said; });
  if (said.empty()) return opening + ", where your guess has a comma too many.";
  if (meant == events.end()) {
    return fmt::format("{}. You said '{}', which is not among the lines still to come.", opening,
                       said);
  }
  const std::string places = location_of(actual) == location_of(*meant)
                                 ? "Both run " + location_of(actual)
                                 : fmt::format("It runs {}; '{}' runs later, {}",
                                               location_of(actual), said, location_of(*meant));
  return fmt::format("{}, not '{}'. {}. {}", opening, said, places, rule_between(actual, *meant));
}

}  // namespace

Verdict judge(std::string_view guess, const Events& events, bool has_other_orders) {
  GuessReader as_printed{guess, events};
  const auto comes_next = [&](const Event& each) { return as_printed.take(trimmed(each.text)); };
  if (std::ranges::all_of(events, comes_next) && as_printed.rest().empty()) {
    return {true, events.size(),
            has_other_orders ? "Your guess is right, some of the time." : "Your guess is right."};
  }

  GuessReader as_meant{guess, events};
  std::size_t place = 0;
  for (; place < events.size(); ++place) {
    const std::string_view line = trimmed(events[place].text);
    if (!line.empty() && as_meant.next_line() != line) break;
    as_meant.take(line);
  }
  return {false, place, "Your guess is wrong. " + explain(as_meant, events, place)};
}

}  // namespace looplab::lessons
