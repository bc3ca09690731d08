#pragma once

#include <string_view>

#include "lessons/event.h"

namespace looplab::lessons {

struct Verdict {
  bool is_right = false;
  std::size_t lines_right = 0;  // before the first mistake
  std::string message;          // for a wrong guess: where, and which rule decided that place
  bool is_readable = true;      // it is made of printed lines, in whatever order
};

struct Setting {
  bool has_other_orders = false;
  bool has_real_io = false;  // whose timing, unlike that of a built-in lesson, nobody has varied
};

// Compares a guess such as "A, B, C", "a; b; c." or "a b c" with one run, which may be one of
// several orders.
Verdict judge(std::string_view guess, const Events& events, Setting setting);

}  // namespace looplab::lessons
