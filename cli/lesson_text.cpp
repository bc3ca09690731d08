#include "cli/lesson_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "common/text.h"
#include "lessons/rules.h"

namespace looplab::cli {
namespace {

using namespace lessons;

constexpr std::size_t kMostOrdersShown = 10;

bool may_hide_a_race(const Playback& playback) {
  std::set<int> callbacks;
  bool depends_on_time = false;
  for (const Event& event : playback.shown) {
    if (event.phase != "entry") callbacks.insert(event.outer_callback);
    depends_on_time |= event.phase == "timers" || event.phase == "poll";
  }
  return depends_on_time && callbacks.size() > 1;
}

std::string tally_text(const Lesson& lesson, const Playback& playback) {
  const bool varies = playback.tally.size() > 1;
  const std::size_t shown = std::min(playback.tally.size(), kMostOrdersShown);
  const char* finding = playback.is_race() ? "a race"
                        : varies           ? "the lines differ from run to run"
                                           : "the same order each time";
  std::string text =
      playback.runs() == 0
          ? fmt::format("\nWith Node's clock nudged both ways: {}.\n", finding)
          : fmt::format("\n{} {} on {}: {}.\n", playback.runs(),
                        playback.runs() == 1 ? "run" : "runs",
                        lesson.runs_on_node() ? "Node" : "looplab's loop, timed unevenly", finding);
  for (const auto& [events, count] : std::span{playback.tally}.first(shown)) {
    const std::string share = count > 0 ? fmt::format("{} x", count) : "possible";
    text += fmt::format("{:>11}   {}\n", share,
                        printable(fmt::format("{}", fmt::join(order_of(events), ", "))));
  }
  if (shown < playback.tally.size()) text += "There are more, which --json lists.\n";
  if (varies && !lesson.runs_on_node()) {
    text += wrapped(
        "These counts are not Node's. For those, save the JavaScript with --js, and give that file "
        "to looplab lesson with --runs.");
  }
  return text;
}

}  // namespace

std::string question_text(const Lesson& lesson) {
  std::string text = fmt::format("{}: {}\n\n", printable(lesson.name), lesson.title);
  std::vector<std::string_view> lines = split(lesson.javascript, '\n');
  if (lines.back().empty()) lines.pop_back();
  int number = 0;
  for (const std::string_view line : lines) {
    text += fmt::format("{:>4}{}{}\n", ++number, line.empty() ? "" : "  ",
                        printable(replace_all(line, "\t", "    ")));
  }
  return text + '\n';
}

std::string events_text(const Events& events) {
  if (events.empty()) return "It printed nothing.\n";
  std::string text = "rule  line          at  phase   queue       printed\n";
  std::vector<std::string> rules;
  for (std::size_t place = 0; place < events.size(); ++place) {
    const Event& event = events[place];
    const std::string rule = rule_for(events, place);
    const auto number = std::ranges::find(rules, rule) - rules.begin() + 1;
    if (number > std::ssize(rules)) rules.push_back(rule);
    text += fmt::format("{:>4}{:>6}{:>12}  {:<8}{:<12}{}\n", number,
                        event.line > 0 ? std::to_string(event.line) : "-",
                        event.at ? fmt::format("{:.2f} ms", to_ms(*event.at)) : "-", event.phase,
                        event.queue, printable(event.text));
  }
  text += '\n';
  for (std::size_t index = 0; index < rules.size(); ++index) {
    text += fmt::format("{:>4}  {}", index + 1, wrapped(rules[index], "      ").substr(6));
  }
  return text;
}

std::string answer_text(const Lesson& lesson, const Playback& playback) {
  std::string text = events_text(playback.shown);
  if (playback.runs() > 1 || playback.tally.size() > 1) text += tally_text(lesson, playback);
  if (!lesson.known_runs && playback.tally.size() == 1 && may_hide_a_race(playback)) {
    text += '\n' + wrapped(
                       "No other order was seen. Timers and I/O depend on time, so a busy machine "
                       "may still print another. To look further, raise --runs.");
  }
  if (!lesson.why.empty()) text += '\n' + wrapped(lesson.why);
  return text;
}

}  // namespace looplab::cli
