#include "lessons/guess.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "common/text.h"
#include "lessons/rules.h"

namespace looplab::lessons {
namespace {

bool is_space(char each) { return std::isspace(static_cast<unsigned char>(each)) != 0; }

// What may stand between two lines of a guess, or around them all.
std::string_view after_separator(std::string_view text) {
  const bool is_decimal_point =
      text.size() > 1 && text[0] == '.' && std::isdigit(static_cast<unsigned char>(text[1])) != 0;
  if (is_decimal_point) return text;
  for (const std::string_view mark :
       {",", ";", ".", "->", "=>", "→", ">", "|", "'", "\"", "“", "”", "[", "]"}) {
    if (text.starts_with(mark)) return trimmed(text.substr(mark.size()));
  }
  return text;
}

std::string_view after_separators(std::string_view text) {
  while (after_separator(text).size() < text.size()) text = after_separator(text);
  return text;
}

// A printed line may hold commas or spaces itself, so a guess cannot be split in advance. It is
// read by matching its start against the lines that were printed. Case and spacing count only if
// they tell two lines apart.
class GuessReader {
 public:
  GuessReader(std::string_view guess, const Events& events) : rest_{trimmed(guess)} {
    std::set<std::string> lower_cased;
    std::set<std::string> unspaced;
    for (const Event& event : events) {
      lines_.insert(trimmed(event.text));
      std::string line = lower_case(trimmed(event.text));
      lower_cased.insert(line);
      std::erase_if(line, is_space);
      unspaced.insert(line);
    }
    case_matters_ = lower_cased.size() < lines_.size();
    spacing_matters_ = unspaced.size() < lower_cased.size();
    may_run_together_ = std::ranges::all_of(lines_, [](auto line) { return line.size() <= 1; });
  }

  std::string_view rest() const { return after_separators(rest_); }

  std::string_view next_word() const {
    return trimmed(rest().substr(0, rest().find_first_of(",;")));
  }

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
  // A line may itself start with what is a separator elsewhere.
  std::optional<std::string_view> after(std::string_view line) const {
    if (line.empty()) return rest_;
    for (std::string_view text = rest_;; text = after_separator(text)) {
      if (const auto tail = match(text, line)) return tail;
      if (after_separator(text).size() == text.size()) return std::nullopt;
    }
  }

  std::optional<std::string_view> match(std::string_view text, std::string_view line) const {
    for (std::size_t at = 0; at < line.size(); ++at) {
      const bool is_closing_stop = at > 0 && line.substr(at) == ".";
      if (is_closing_stop && !text.starts_with('.')) break;
      if (!spacing_matters_) {
        if (is_space(line[at])) continue;
        text = trimmed(text);
      }
      const std::string_view typed = text.substr(0, 1);
      const std::string_view printed = line.substr(at, 1);
      if (case_matters_ ? typed != printed : !equals_ignoring_case(typed, printed))
        return std::nullopt;
      text.remove_prefix(1);
    }
    const bool ends_here = text.empty() || is_space(text[0]) || may_run_together_ ||
                           after_separator(text).size() < text.size();
    return ends_here ? std::optional{trimmed(text)} : std::nullopt;
  }

  std::string_view rest_;
  std::set<std::string_view> lines_;
  bool case_matters_;
  bool spacing_matters_;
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

const Event* find_line(const Events& events, std::size_t from, std::string_view line) {
  const auto found = std::find_if(events.begin() + static_cast<std::ptrdiff_t>(from), events.end(),
                                  [&](const Event& each) { return trimmed(each.text) == line; });
  return found == events.end() ? nullptr : &*found;
}

// When I/O ends is up to the machine, so no number of runs can rule the other order out.
bool turns_on_io(const GuessReader& guess, const Events& events, std::size_t place) {
  const std::optional<std::string_view> said = guess.next_line();
  const Event* meant = said ? find_line(events, place, *said) : nullptr;
  if (!meant) return false;
  const Event& actual = events[place];
  return actual.phase != "entry" && actual.outer_callback != meant->outer_callback &&
         (actual.phase == "poll" || meant->phase == "poll");
}

std::string explain(const GuessReader& guess, const Events& events, std::size_t place) {
  if (place == events.size()) {
    return fmt::format("It has every line in its place, but goes on with '{}' after the last.",
                       guess.rest());
  }
  const Event& actual = events[place];
  const std::string opening = fmt::format("Printed line {} is '{}'", place + 1, actual.text);
  if (guess.rest().empty()) return opening + ", but your guess ends before it.";

  const std::string_view said = guess.next_line().value_or(guess.next_word());
  const Event* meant = find_line(events, place, said);
  if (!meant) {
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

Verdict judge(std::string_view guess, const Events& events, Setting setting) {
  GuessReader as_printed{guess, events};
  const auto comes_next = [&](const Event& each) { return as_printed.take(trimmed(each.text)); };
  if (std::ranges::all_of(events, comes_next) && as_printed.rest().empty()) {
    return {true, events.size(),
            setting.has_other_orders ? "Your guess is right, some of the time."
                                     : "Your guess is right."};
  }

  GuessReader as_meant{guess, events};
  std::size_t place = 0;
  for (; place < events.size(); ++place) {
    const std::string_view line = trimmed(events[place].text);
    if (!line.empty() && as_meant.next_line() != line) break;
    as_meant.take(line);
  }
  const char* opening = setting.has_real_io && turns_on_io(as_meant, events, place)
                            ? "No run printed your order, but I/O can end sooner or later. It is "
                              "possible unless the code makes one line wait for the other. "
                            : "Your guess is wrong. ";
  Verdict verdict{false, place, opening + explain(as_meant, events, place)};
  while (const auto line = as_meant.next_line()) as_meant.take(*line);
  verdict.is_readable = as_meant.rest().empty();
  return verdict;
}

}  // namespace looplab::lessons
