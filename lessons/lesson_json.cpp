#include "lessons/lesson_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/json.h"
#include "lessons/catalogue.h"
#include "lessons/guess.h"
#include "lessons/javascript.h"

namespace looplab::lessons {
namespace {

std::string order_json(const Events& events) {
  std::vector<std::string> texts;
  for (const Event& event : events) texts.push_back(json_string(event.log->text));
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string one_per_line(const std::vector<std::string>& items) {
  return items.empty() ? "[]" : fmt::format("[\n  {}]", fmt::join(items, ",\n  "));
}

std::string events_json(const Events& events, const JavaScript& javascript) {
  std::vector<std::string> items;
  const Event* previous = nullptr;
  for (const Event& event : events) {
    items.push_back(fmt::format(
        R"({{"text": {}, "phase": "{}", "queue": "{}", "at_ms": {:.3f}, "line": {}, "rule": {}}})",
        json_string(event.log->text), name_of(event.phase), name_of(event.queue), to_ms(event.at),
        javascript.line_of_log.at(event.log),
        previous ? json_string(rule_between(*previous, event)) : "null"));
    previous = &event;
  }
  return one_per_line(items);
}

}  // namespace

std::string to_json(const Lesson& lesson, const Tally& tally) {
  const JavaScript javascript = to_javascript(lesson.program);
  const Events& events = tally.front().events;
  std::string json =
      fmt::format("{{\"order\": {},\n \"events\": {},\n \"javascript\": {}", order_json(events),
                  events_json(events, javascript), json_string(javascript.text));
  if (!lesson.why.empty()) {
    json += fmt::format(",\n \"title\": {},\n \"why\": {}", json_string(lesson.title),
                        json_string(lesson.why));
  }
  if (tally.size() > 1 || tally.front().count > 1) {
    std::vector<std::string> items;
    for (const ObservedOrder& each : tally) {
      items.push_back(
          fmt::format(R"({{"count": {}, "order": {}}})", each.count, order_json(each.events)));
    }
    json += ",\n \"tally\": " + one_per_line(items);
  }
  return json + "}\n";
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
