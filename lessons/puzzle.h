#pragma once

#include <cstdint>

#include "lessons/program.h"

namespace looplab::lessons {

inline constexpr int kMostPuzzleLines = 26;

// A random program that prints `lines` letters, in an order that the rules alone decide.
// The same seed and size give the same puzzle everywhere.
Lesson make_puzzle(std::uint64_t seed, int lines);

}  // namespace looplab::lessons
