#include "lessons/lesson_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "common/json.h"
#include "common/text.h"
#include "lessons/catalogue.h"
#include "lessons/rules.h"

namespace looplab::lessons {
namespace {

constexpr std::size_t kMostLinesToGuess = 40;

std::string order_json(const Events& events) {
  std::vector<std::string> texts;
  for (const Event& event : events) texts.push_back(json_string(event.text));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string one_per_line(const std::vector<std::string>& items) {
  return items.empty() ? "[]" : fmt::format("[\n  {}]", fmt::join(items, ",\n  "));
}

std::string events_json(const Events& events) {
  std::vector<std::string> items;
  for (const Event& event : events) {
    items.push_back(fmt::format(
        R"({{"text": {}, "phase": {}, "queue": {}, "at_ms": {}, "line": {}, "rule": {}}})",
        json_string(event.text), json_string(event.phase), json_string(event.queue),
        event.at ? fmt::format("{:.3f}", to_ms(*event.at)) : "null",
        event.line > 0 ? std::to_string(event.line) : "null",
        json_string(rule_for(events, items.size()))));
  }
  return one_per_line(items);
}

std::string tally_json(const Playback& playback) {
  std::vector<std::string> items;
  for (const auto& [events, count] : playback.tally) {
    items.push_back(fmt::format(R"({{"count": {}, "order": {}}})", count, order_json(events)));
  }
  return one_per_line(items);
}

std::string verdict_json(const Verdict& verdict) {
  return fmt::format(R"({{"is_right": {}, "is_readable": {}, "lines_right": {}, "message": {}}})",
                     verdict.is_right, verdict.is_readable, verdict.lines_right,
                     json_string(verdict.message));
}

}  // namespace

std::string to_json(const Lesson& lesson, const Playback& playback) {
  std::string json = "{\"order\": " + order_json(playback.shown);
  const auto add = [&json](std::string_view name, const std::string& value) {
    json += fmt::format(",\n \"{}\": {}", name, value);
  };
  add("events", events_json(playback.shown));
  add("javascript", json_string(lesson.javascript));
  add("ran_on", json_string(lesson.runs_on_node() ? "node" : "looplab"));
  add("is_module", playback.is_module() ? "true" : "false");
  if (!lesson.title.empty()) add("title", json_string(lesson.title));
  if (!lesson.why.empty()) add("why", json_string(lesson.why));
  if (playback.runs() > 1 || playback.tally.size() > 1) add("tally", tally_json(playback));
  if (playback.verdict) add("verdict", verdict_json(*playback.verdict));
  return json + "}\n";
}

std::string verdicts_json(const Playback& playback) {
  std::map<std::string, std::string> by_guess;
  std::map<const Events*, std::size_t> numbers;
  std::vector<std::string> runs;
  for (const auto& [events, count] : playback.tally) {
    numbers[&events] = runs.size();
    runs.push_back(events_json(events));
  }
  for (const auto& [events, count] : playback.tally) {
    if (events.size() * playback.tally.size() > kMostLinesToGuess) return "null";
    std::string start;
    for (auto next = events.begin(); next != events.end(); ++next) {
      if (trimmed(next->text).empty()) continue;
      for (auto later = next; later != events.end(); ++later) {
        const std::string guess = start + std::string{trimmed(later->text)};
        const auto [verdict, nearest] = judge(guess, playback);
        by_guess[guess] = fmt::format(R"({{"guess": {}, "run": {}, "verdict": {}}})",
                                      json_string(guess), numbers[nearest], verdict_json(verdict));
      }
      start.append(trimmed(next->text)).append(", ");
    }
  }
  std::vector<std::string> guesses;
  guesses.reserve(by_guess.size());
  for (const auto& [guess, json] : by_guess) guesses.push_back(json);
  return fmt::format(R"({{"runs": {}, "guesses": {}}})", one_per_line(runs), one_per_line(guesses));
}

std::string catalogue_json() {
  std::vector<std::string> items;
  for (const Lesson& lesson : built_in_lessons()) {
    items.push_back(fmt::format(R"({{"name": {}, "title": {}}})", json_string(lesson.name),
                                json_string(lesson.title)));
  }
  return fmt::format("{{\"lessons\": {}}}\n", one_per_line(items));
}

}  // namespace looplab::lessons
