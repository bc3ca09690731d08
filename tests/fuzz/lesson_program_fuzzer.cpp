// Any text must be refused with a cause, or run, print each of its lines once, and be reported.

#include <algorithm>
#include <boost/json/value.hpp>

#include "lessons/javascript.h"
#include "lessons/lesson_json.h"
#include "lessons/parse.h"
#include "tests/fuzz/fuzz.h"

namespace looplab::lessons {
namespace {

// Waiting finds no faults.
void shorten(std::vector<Step>& steps) {
  for (Step& step : steps) {
    step.ms = std::min(step.ms, 0.01);
    step.times = std::min<std::int64_t>(step.times, 20);
    shorten(step.steps);
  }
}

void try_program(std::string_view text) {
  Lesson lesson;
  try {
    lesson.program = parse_program(text);
  } catch (const JsonError&) {
    return;
  } catch (const ProgramError&) {
    return;
  }
  shorten(lesson.program.steps);
  const Tally tally = run_repeatedly(lesson.program, 1);
  require(tally.front().events.size() == to_javascript(lesson.program).line_of_log.size());
  require(parse_json(to_json(lesson, tally)).at("order").is_array());
}

}  // namespace
}  // namespace looplab::lessons

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  looplab::lessons::try_program(looplab::as_text(data, size));
  return 0;
}
