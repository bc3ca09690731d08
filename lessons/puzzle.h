#pragma once

#include <cstdint>

#include "lessons/lesson.h"

namespace looplab::lessons {

inline constexpr int kUsualPuzzleLines = 7;
inline constexpr int kMostPuzzleLines = 26;

// A random program that prints `lines` letters, in an order that the rules alone decide.
// The same seed and size give the same puzzle everywhere. Without a seed, it picks one.
Lesson make_puzzle(std::optional<std::int64_t> seed, int lines = kUsualPuzzleLines);

}  // namespace looplab::lessons
