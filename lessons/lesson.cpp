#include "lessons/lesson.h"

#include <algorithm>

#include "common/text.h"

namespace looplab::lessons {
namespace {

constexpr int kRunsToFindARace = 100;
constexpr Duration kTimeToFindARace = 2s;

void add_run(std::vector<ObservedOrder>& tally, Events events, int count) {
  const auto seen = std::ranges::find(
      tally, order_of(events), [](const ObservedOrder& each) { return order_of(each.events); });
  if (seen == tally.end()) {
    tally.push_back({std::move(events), count});
  } else {
    seen->count += count;
  }
}

}  // namespace

int Playback::runs() const {
  int runs = 0;
  for (const ObservedOrder& each : tally) runs += each.count;
  return runs;
}

bool Playback::is_race() const {
  const auto sorted_lines = [](const ObservedOrder& each) {
    std::vector<std::string_view> lines = order_of(each.events);
    std::ranges::sort(lines);
    return lines;
  };
  return std::ranges::count(tally, sorted_lines(tally.front()), sorted_lines) > 1;
}

Playback play(const Lesson& lesson, const PlayOptions& options, const std::stop_token& stop) {
  const std::string_view guess = options.guess;
  Playback playback{.ran_on_node = lesson.runs_on_node()};
  if (lesson.survey) {
    for (Events& events : lesson.survey()) add_run(playback.tally, std::move(events), 0);
  }
  const Instant give_up = Clock::now() + kTimeToFindARace;
  const bool has_guess = !trimmed(guess).empty();
  const auto needs_another = [&](int done) {
    if (done < options.runs.value_or(lesson.known_runs.value_or(lesson.survey ? 0 : 1)))
      return true;
    if (lesson.known_runs || done >= kRunsToFindARace || Clock::now() >= give_up) return false;
    return options.will_judge_later || (has_guess && !judge(guess, playback).first.is_right);
  };
  for (int done = 0; needs_another(done); ++done) {
    add_run(playback.tally, lesson.run(done, stop), 1);
  }
  std::ranges::stable_sort(playback.tally, std::greater{}, &ObservedOrder::count);

  const Events* shown = &playback.tally.front().events;
  if (has_guess) std::tie(playback.verdict, shown) = judge(guess, playback);
  playback.shown = *shown;
  return playback;
}

std::pair<Verdict, const Events*> judge(std::string_view guess, const Playback& playback) {
  std::pair<Verdict, const Events*> best{};
  for (const ObservedOrder& each : playback.tally) {
    Verdict verdict = judge(guess, each.events, {playback.tally.size() > 1, playback.ran_on_node});
    if (verdict.is_right) return {verdict, &each.events};
    const auto rank = [](const Verdict& one) {
      return std::pair{one.is_readable, one.lines_right};
    };
    if (!best.second || rank(verdict) > rank(best.first)) {
      best = {std::move(verdict), &each.events};
    }
  }
  return best;
}

std::vector<std::string_view> order_of(const Events& events) {
  std::vector<std::string_view> order;
  for (const Event& event : events) order.emplace_back(event.text);
  return order;
}

}  // namespace looplab::lessons
