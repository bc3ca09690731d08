#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "lessons/guess.h"

namespace looplab::lessons {

// Some JavaScript, and a way to find out what it prints.
struct Lesson {
  bool runs_on_node() const { return survey != nullptr; }  // and not on this program's own loop

  std::string name;
  std::string title;
  std::string why;
  std::string javascript;
  std::function<Events(int run_number, const std::stop_token&)> run;
  std::function<std::vector<Events>()> survey;  // orders that can happen, however seldom
  std::optional<int> known_runs;  // how many show every order; unknown for a user's lesson
};

// An order that was seen, with the first run that gave it.
struct ObservedOrder {
  Events events;
  int count;  // 0 if only the survey found it
};

struct Playback {
  int runs() const;
  bool is_module() const { return !shown.empty() && shown.front().is_in_module; }
  bool is_race() const;  // the same lines came in more than one order

  std::vector<ObservedOrder> tally;  // the commonest first
  Events shown;                      // the commonest order, or the one nearest to the guess
  std::optional<Verdict> verdict;    // if there was a guess
  bool ran_on_node = false;
};

struct PlayOptions {
  std::optional<int> runs;  // by default, as many as the lesson needs
  std::string_view guess;
  bool will_judge_later = false;  // as a handout does
};

// In a race every order is a right guess. So before one is called wrong, or can be later, a user's
// lesson gets more runs, for up to 2 s.
Playback play(const Lesson& lesson, const PlayOptions& options, const std::stop_token& stop = {});

// The verdict on the order that agrees longest with the guess, and that order.
std::pair<Verdict, const Events*> judge(std::string_view guess, const Playback& playback);

std::vector<std::string_view> order_of(const Events& events);

}  // namespace looplab::lessons
