#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "cli/commands.h"
#include "cli/console.h"
#include "common/files.h"
#include "common/text.h"
#include "lessons/catalogue.h"
#include "lessons/guess.h"
#include "lessons/javascript.h"
#include "lessons/lesson_json.h"
#include "lessons/parse.h"
#include "lessons/puzzle.h"

namespace looplab::cli {
namespace {

using namespace lessons;

struct Options {
  std::string name;
  std::string guess;
  bool javascript_only = false;
  bool as_json = false;
  int runs = 0;
  std::int64_t seed = -1;
  int lines = 7;
};

void print_list() {
  for (const Lesson& lesson : built_in_lessons()) {
    print("{:<22}{}\n", lesson.name, lesson.title);
  }
  print("{:<22}{}\n", "random", "A fresh puzzle each time");
  eprint("\nRun one with: looplab lesson NAME\n");
}

Lesson choose(const Options& options) {
  if (options.name == "random") {
    const std::uint64_t seed = options.seed < 0 ? std::random_device{}() % 1'000'000 : options.seed;
    return make_puzzle(seed, options.lines);
  }
  if (options.seed >= 0) throw std::runtime_error{"--seed goes only with 'lesson random'"};
  if (const Lesson* lesson = find_built_in(options.name)) return *lesson;
  if (!std::filesystem::exists(options.name)) {
    throw std::runtime_error{fmt::format("no lesson or file is called '{}'; the lessons are {}",
                                         options.name, built_in_names() + ", random")};
  }
  const std::string text = read_whole_file(options.name);
  try {
    return {.name = options.name, .title = "your program", .program = parse_program(text)};
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{fmt::format("{}: {}", options.name, error.what())};
  }
}

std::string ask_for_guess() {
  eprint("Your guess, such as B,A,C (or Enter to see the answer): ");
  std::string guess;
  std::getline(std::cin, guess);
  eprint("\n");
  // A puzzle prints single capitals, so "bac" is as clear as "B,A,C".
  std::vector<char> letters;
  for (const unsigned char typed : guess) {
    if (std::isalpha(typed) != 0) letters.push_back(static_cast<char>(std::toupper(typed)));
  }
  return fmt::format("{}", fmt::join(letters, ","));
}

void print_events(const Events& events) {
  print("{:>12}  {:<8}{:<11}{}\n", "at", "phase", "queue", "printed");
  for (const Event& event : events) {
    print("{:>9.2f} ms  {:<8}{:<11}{}\n", to_ms(event.at), name_of(event.phase),
          name_of(event.queue), printable(event.log->text));
  }
}

void print_tally(const Tally& tally, int runs) {
  const char* finding = tally.size() > 1 ? "a race" : "always the same order";
  print("\n{} runs, with start-up taking from 0 to 2 ms: {}.\n", runs, finding);
  for (const ObservedOrder& each : tally) {
    print("{:>9} x   {}\n", each.count,
          printable(fmt::format("{}", fmt::join(order_of(each.events), ", "))));
  }
}

// A program that brings no explanation gets the rule behind each change of place.
void print_rules(const Events& events) {
  std::vector<std::string_view> told;
  for (std::size_t i = 1; i < events.size(); ++i) {
    const std::string_view rule = rule_between(events[i - 1], events[i]);
    if (events[i - 1].callback == events[i].callback || std::ranges::count(told, rule) > 0)
      continue;
    const std::string line =
        fmt::format("'{}' before '{}': {}", events[i - 1].log->text, events[i].log->text, rule);
    print("{}{}", told.empty() ? "\n" : "", wrapped(printable(line)));
    told.push_back(rule);
  }
}

// In a race, every order that was seen is a right answer.
ExitStatus judge(std::string_view guess, const Tally& tally, void (*write)(std::string_view)) {
  const auto matches = [&](const ObservedOrder& each) { return !find_mistake(guess, each.events); };
  if (std::ranges::any_of(tally, matches)) {
    write(fmt::format("\nYour guess is right{}.\n", tally.size() > 1 ? ", some of the time" : ""));
    return ExitStatus::ok;
  }
  const std::string mistake = *find_mistake(guess, tally.front().events);
  write('\n' + wrapped("Your guess is wrong. " + printable(mistake)));
  return ExitStatus::verdict_failed;
}

ExitStatus teach(const Options& options) {
  const Lesson lesson = choose(options);
  const std::string javascript = to_javascript(lesson.program).text;
  if (options.javascript_only) {
    if (!options.guess.empty()) throw std::runtime_error{"--js runs nothing to check --guess with"};
    print("{}", javascript);
    return ExitStatus::ok;
  }

  std::string guess = options.guess;
  const int runs = options.runs > 0 ? options.runs : lesson.runs;
  if (!options.as_json) {
    print("{}: {}\n\n{}\n", printable(lesson.name), lesson.title, javascript);
    const bool someone_is_there = isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
    if (lesson.name == "random" && guess.empty() && someone_is_there) guess = ask_for_guess();
  }
  const Tally tally = run_repeatedly(lesson.program, runs);
  if (options.as_json) {
    print("{}", to_json(lesson, tally));
  } else {
    print_events(tally.front().events);
    if (runs > 1) print_tally(tally, runs);
    if (lesson.why.empty()) print_rules(tally.front().events);
    if (!lesson.why.empty()) print("\n{}", wrapped(lesson.why));
  }
  if (guess.empty()) return ExitStatus::ok;
  return judge(guess, tally, options.as_json ? write_error : write_output);
}

}  // namespace

Action define_lesson(Flags& flags) {
  const auto options = std::make_shared<Options>();
  flags.text("lesson", options->name, "A lesson's name, 'random', or a program's file");
  flags.toggle("--js", options->javascript_only, "Print only the JavaScript, for Node to run");
  flags.toggle("--json", options->as_json, "Print the run as the HTTP routes do");
  flags.text("--guess", options->guess, "Check a predicted order, such as A,C,B");
  flags.number("--runs", options->runs, {1, 100'000}, "Run it this often and tally the orders");
  flags.number("--seed", options->seed, {0, INT64_MAX}, "Which random puzzle");
  flags.number("--lines", options->lines, {2, kMostPuzzleLines}, "Size of a random puzzle");
  return [options] {
    if (!options->name.empty()) return teach(*options);
    if (options->javascript_only || !options->guess.empty() || options->runs > 0) {
      throw std::runtime_error{"name a lesson: " + built_in_names() + ", random"};
    }
    print_list();
    return ExitStatus::ok;
  };
}

}  // namespace looplab::cli
