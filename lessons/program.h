#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace looplab::lessons {

enum class Op {
  log,
  next_tick,
  queue_microtask,
  promise,
  set_immediate,
  set_timeout,
  read_file,
  close,
  async,
  await,
  block,
  chain,
};

struct Step {
  Op op;
  std::vector<Step> steps;  // what runs in the callback, or as the body
  std::string text;         // log
  double ms = 0;            // set_timeout, block
  Op via = Op::next_tick;   // chain
  std::int64_t times = 0;   // chain
};

// A lesson's program is data, so one text both runs here and prints as JavaScript.
struct Program {
  bool is_module = false;
  std::vector<Step> steps;
};

// A program that is malformed, or goes past a limit.
struct ProgramError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace looplab::lessons
