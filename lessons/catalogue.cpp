#include "lessons/catalogue.h"

#include <boost/json/value.hpp>

#include "embedded/lessons_json.h"
#include "lessons/parse.h"
#include "lessons/simulation.h"

namespace looplab::lessons {
namespace {

std::vector<Lesson> load() {
  std::vector<Lesson> lessons;
  const boost::json::value entries = parse_json(embedded::lessons_json());
  for (const boost::json::value& entry : entries.as_array()) {
    const boost::json::value* runs = entry.as_object().if_contains("runs");
    Lesson& lesson = lessons.emplace_back(simulated(read_program(entry.at("program"))));
    lesson.name = entry.at("name").as_string();
    lesson.title = entry.at("title").as_string();
    lesson.why = entry.at("why").as_string();
    lesson.known_runs = runs ? runs->to_number<int>() : 1;
  }
  return lessons;
}

}  // namespace

std::span<const Lesson> built_in_lessons() {
  static const std::vector<Lesson> lessons = load();
  return lessons;
}

const Lesson* find_built_in(std::string_view name) {
  for (const Lesson& lesson : built_in_lessons()) {
    if (lesson.name == name) return &lesson;
  }
  return nullptr;
}

std::string built_in_names() {
  std::string names;
  for (const Lesson& lesson : built_in_lessons()) names += lesson.name + ", ";
  return names + "random";
}

}  // namespace looplab::lessons
