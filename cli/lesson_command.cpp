#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/lesson_text.h"
#include "cli/outputs.h"
#include "common/files.h"
#include "common/interrupt.h"
#include "common/text.h"
#include "dashboard/pages.h"
#include "lessons/catalogue.h"
#include "lessons/lesson_json.h"
#include "lessons/node_run.h"
#include "lessons/parse.h"
#include "lessons/puzzle.h"
#include "lessons/simulation.h"
#include "lessons/snippet.h"

namespace looplab::cli {
namespace {

using namespace lessons;

struct LessonOptions {
  std::string name;
  std::string guess;
  std::string html;
  bool javascript_only = false;
  bool as_json = false;
  int runs = 0;
  std::int64_t seed = -1;
  int lines = kUsualPuzzleLines;
};

void print_list() {
  for (const Lesson& lesson : built_in_lessons()) {
    print("{:<22}{}\n", lesson.name, lesson.title);
  }
  print("{:<22}{}\n", "random", "A fresh puzzle each time");
  eprint("\nRun one with: looplab lesson NAME\nOr your own:  looplab lesson FILE.js\n");
}

Lesson read_lesson(const std::string& file) {
  if (is_javascript(file)) return from_snippet(file);
  const std::string text = read_text_file(file);
  try {
    return simulated(parse_program(text));
  } catch (const JsonError& error) {
    throw std::runtime_error{fmt::format(
        "{}: {}. If it is JavaScript, end its name in .js, .cjs or .mjs", file, error.what())};
  } catch (const ProgramError& error) {
    throw std::runtime_error{fmt::format("{}: {}", file, error.what())};
  }
}

Lesson choose(const LessonOptions& options) {
  if (options.name == "random") {
    return make_puzzle(options.seed < 0 ? std::nullopt : std::optional{options.seed},
                       options.lines);
  }
  if (options.seed >= 0) throw std::runtime_error{"--seed goes only with 'lesson random'"};
  if (const Lesson* lesson = find_built_in(options.name)) return *lesson;
  if (!std::filesystem::exists(options.name)) {
    throw std::runtime_error{fmt::format("no lesson or file is called '{}'; the lessons are {}",
                                         options.name, built_in_names())};
  }
  Lesson lesson = read_lesson(options.name);
  lesson.name = std::filesystem::path{options.name}.filename();
  lesson.title = "your program";
  return lesson;
}

std::string guess_for(const LessonOptions& options) {
  const bool someone_is_there = isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  const bool wants_to_play = options.name == "random" && !options.as_json && options.html.empty();
  std::string guess = options.guess;
  if (!guess.empty() || !wants_to_play || !someone_is_there) return guess;
  eprint("Your guess, such as B,A,C (or Enter to see the answer): ");
  std::getline(std::cin, guess);
  eprint("\n");
  return guess;
}

Playback play_aloud(const Lesson& lesson, const LessonOptions& options) try {
  if (!options.as_json) write_output(question_text(lesson));
  if (lesson.runs_on_node()) defer_interrupts();  // so that the tracer's files are removed
  const auto runs = options.runs > 0 ? std::optional{options.runs} : std::nullopt;
  Playback playback = play(lesson, {runs, guess_for(options), !options.html.empty()});
  write_output(options.as_json ? to_json(lesson, playback) : answer_text(lesson, playback));
  return playback;
} catch (const SnippetError& error) {
  constexpr std::size_t kMostShown = 40;
  Events first = error.printed;
  first.resize(std::min(first.size(), kMostShown));
  if (!options.as_json && !first.empty()) print("{}\n", events_text(first));
  if (first.size() < error.printed.size()) eprint("Those are the first {} lines.\n", kMostShown);
  throw;
}

ExitStatus teach(const LessonOptions& options) {
  const Lesson lesson = choose(options);
  if (options.javascript_only) {
    if (!options.guess.empty() || !options.html.empty()) {
      throw std::runtime_error{"--js runs nothing, so it cannot go with --guess or --html"};
    }
    write_output(lesson.javascript);
    return ExitStatus::ok;
  }

  check_outputs({options.html}, {options.name});
  Playback playback = play_aloud(lesson, options);
  const std::optional<lessons::Verdict>& verdict = playback.verdict;
  if (verdict) {
    (options.as_json ? write_error : write_output)('\n' + wrapped(printable(verdict->message)));
  }
  const auto status = verdict && !verdict->is_right ? ExitStatus::verdict_failed : ExitStatus::ok;
  if (options.html.empty()) return status;
  if (lesson.runs_on_node()) hide_paths(playback, options.name);
  return save({{options.html, dashboard::handout(lesson, playback)}}, status);
}

}  // namespace

Action define_lesson(Flags& flags) {
  const auto options = std::make_shared<LessonOptions>();
  flags.text("lesson", options->name,
             "A lesson's name, 'random', a JavaScript file, or a JSON program");
  flags.toggle("--js", options->javascript_only, "Print only the JavaScript, for Node to run");
  flags.toggle("--json", options->as_json, "Print the answer as JSON");
  flags.text("--guess", options->guess, "Check a predicted order, such as A,C,B");
  flags.text("--html", options->html, "Write it as a page to step through, in one file");
  flags.number("--runs", options->runs, {1, 100'000}, "Run it this often and tally the orders");
  flags.number("--seed", options->seed, {0, INT64_MAX}, "Which random puzzle");
  flags.number("--lines", options->lines, {2, kMostPuzzleLines}, "Size of a random puzzle");
  return [options] {
    if (!options->name.empty()) return teach(*options);
    if (options->javascript_only || !options->guess.empty() || options->runs > 0 ||
        !options->html.empty()) {
      throw std::runtime_error{"name a lesson: " + built_in_names()};
    }
    print_list();
    return ExitStatus::ok;
  };
}

}  // namespace looplab::cli
