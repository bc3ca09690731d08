#include "lessons/puzzle.h"

#include <fmt/format.h>

#include <random>

#include "lessons/simulation.h"

namespace looplab::lessons {
namespace {

// Ticks and microtasks never race. Whatever waits for the loop might, so a puzzle is built of
// scenes, each starting when nothing else is pending and using only a mix that cannot race.
enum class Mix {
  none,    // only ticks and microtasks
  turns,   // immediates and closes, nested freely: no clock is involved
  timers,  // timers of one delay, nested freely: they share a first-in, first-out list
  both,    // from a poll callback, check and close come before any timer; they may not nest
};

// However these are combined, every expiry is 50 ms or more from the next, and from a block's end.
// Node's first console.log alone can take 10 ms.
constexpr double kDelaysMs[] = {0, 100, 200};
constexpr double kBlockMs = 150;

class PuzzleMaker {
 public:
  explicit PuzzleMaker(std::uint64_t seed) : random_{seed} {}

  Program make(int lines) {
    Program program{.is_module = below(3) == 0, .steps = scene(lines, Op::log)};
    name_logs(program.steps);
    return program;
  }

 private:
  std::vector<Step> scene(int lines, Op entered_by) {
    if (entered_by == Op::read_file && below(4) > 0) return body(lines, Mix::both);
    if (lines >= 3 && below(4) == 0) return timed_scene(lines);
    if (lines < 5 || below(3) > 0) return body(lines, below(2) == 0 ? Mix::turns : Mix::timers);

    // One callback alone carries on to the next scene, and so has nothing to race with.
    const int here = 1 + below(lines / 2);
    std::vector<Step> steps = body(here, Mix::none);
    const Op carrier = pick({Op::read_file, Op::read_file, Op::set_timeout, Op::set_immediate});
    insert_anywhere(steps, {{carrier, scene(lines - here, carrier)}});
    return steps;
  }

  // Timers of different delays, and a block: between them as they are set, or inside one.
  std::vector<Step> timed_scene(int lines) {
    const bool blocks_in_timer = below(2) == 0;
    std::vector<Step> steps;
    int timers_left = std::size(kDelaysMs);
    for (const double delay : kDelaysMs) {
      const int taken = --timers_left == 0 ? lines : 1 + below(lines - timers_left);
      lines -= taken;
      Step timer{Op::set_timeout, body(taken - 1, blocks_in_timer ? Mix::turns : Mix::none)};
      timer.ms = delay;
      timer.steps.insert(timer.steps.begin(), Step{Op::log});
      insert_anywhere(steps, {timer});
    }
    insert_anywhere(blocks_in_timer ? steps[below(std::size(kDelaysMs))].steps : steps,
                    {{.op = Op::block, .ms = kBlockMs}});
    return steps;
  }

  void insert_anywhere(std::vector<Step>& steps, std::initializer_list<Step> inserted) {
    steps.insert(steps.begin() + below(static_cast<int>(steps.size()) + 1), inserted);
  }

  std::vector<Step> body(int lines, Mix mix) {
    std::vector<Step> steps;
    while (lines > 0) {
      const int taken = 1 + below(std::min(lines, 4));
      steps.push_back(taken == 1 && below(3) == 0 ? Step{Op::log} : scheduled(taken, mix));
      lines -= taken;
    }
    return steps;
  }

  Step scheduled(int lines, Mix mix) {
    const Op op = pick_op(mix);
    if (op == Op::async) return async_function(lines, mix);
    if (mix == Mix::both && op == Op::set_timeout) mix = Mix::timers;
    if (mix == Mix::both && (op == Op::set_immediate || op == Op::close)) mix = Mix::none;
    Step step{op, body(lines - 1, mix)};
    step.steps.insert(below(3) == 0 ? step.steps.end() : step.steps.begin(), Step{Op::log});
    if (op == Op::chain) {
      step.via = pick({Op::next_tick, Op::queue_microtask});
      step.times = 2 + below(2);
    }
    return step;
  }

  Step async_function(int lines, Mix mix) {
    Step step{Op::async, body(lines - 1, mix)};
    insert_anywhere(step.steps, {Step{Op::await}, Step{Op::log}});
    return step;
  }

  Op pick_op(Mix mix) {
    if (mix == Mix::none || below(5) < 3) {
      return pick({Op::next_tick, Op::next_tick, Op::next_tick, Op::promise, Op::promise,
                   Op::queue_microtask, Op::async, Op::async, Op::chain});
    }
    if (mix == Mix::timers || (mix == Mix::both && below(2) == 0)) return Op::set_timeout;
    return pick({Op::set_immediate, Op::set_immediate, Op::set_immediate, Op::close});
  }

  void name_logs(std::vector<Step>& steps) {
    for (Step& step : steps) {
      if (step.op == Op::log) step.text = std::string(1, next_letter_++);
      name_logs(step.steps);
    }
  }

  // Not a standard distribution: those differ from one standard library to the next.
  int below(int bound) { return static_cast<int>(random_() % bound); }

  Op pick(std::initializer_list<Op> ops) {
    return ops.begin()[below(static_cast<int>(ops.size()))];
  }

  std::mt19937_64 random_;
  char next_letter_ = 'A';
};

}  // namespace

Lesson make_puzzle(std::optional<std::int64_t> seed, int lines) {
  const std::uint64_t chosen = seed ? *seed : std::random_device{}() % 1'000'000;
  Lesson lesson = simulated(PuzzleMaker{chosen}.make(lines));
  lesson.name = "random";
  lesson.title = fmt::format("In what order do the letters print? (--seed {})", chosen);
  lesson.known_runs = 1;
  return lesson;
}

}  // namespace looplab::lessons
