#include "lessons/catalogue.h"

#include <boost/json/value.hpp>

#include "embedded/lessons_json.h"
#include "lessons/parse.h"

namespace looplab::lessons {
namespace {

std::vector<Lesson> load() {
  std::vector<Lesson> lessons;
  const boost::json::value entries = parse_json(embedded::lessons_json());
  for (const boost::json::value& entry : entries.as_array()) {
    const boost::json::value* runs = entry.as_object().if_contains("runs");
    lessons.push_back({.name = std::string{entry.at("name").as_string()},
                       .title = std::string{entry.at("title").as_string()},
                       .why = std::string{entry.at("why").as_string()},
                       .runs = runs ? runs->to_number<int>() : 1,
                       .program = read_program(entry.at("program"))});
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
  for (const Lesson& lesson : built_in_lessons())
    names += (names.empty() ? "" : ", ") + lesson.name;
  return names;
}

}  // namespace looplab::lessons
