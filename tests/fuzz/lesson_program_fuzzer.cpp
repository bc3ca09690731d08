// Any text must be refused with a cause, or run, print each of its lines once, and be reported.
// Its own order must be a right guess.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/value.hpp>

#include "lessons/javascript.h"
#include "lessons/lesson_json.h"
#include "lessons/parse.h"
#include "lessons/simulation.h"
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
  Program program;
  try {
    program = parse_program(text);
  } catch (const JsonError&) {
    return;
  } catch (const ProgramError&) {
    return;
  }
  shorten(program.steps);
  const Lesson lesson = simulated(program);
  const Playback playback = play(lesson, {.runs = 1});
  require(playback.shown.size() == to_javascript(program).line_of_log.size());
  require(parse_json(to_json(lesson, playback)).at("order").is_array());
  const std::string guess = fmt::format("{}", fmt::join(order_of(playback.shown), ", "));
  require(judge(guess, playback).first.is_right);
}

}  // namespace
}  // namespace looplab::lessons

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  looplab::lessons::try_program(looplab::as_text(data, size));
  return 0;
}
