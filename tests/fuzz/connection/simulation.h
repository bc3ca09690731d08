#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string_view>

#include "common/clock.h"

// The world that the server runs in. It keeps its real sockets and its real libuv, but this file
// stands in for the C library's clock and writes, so that a seed decides what they do.

namespace looplab::fuzz {

// Otherwise the clock moves only by a microsecond at each reading.
void advance_clock(Duration time);

// How many more bytes the kernel takes from the server for the client at `port`.
std::size_t& write_allowance(std::uint16_t port);

// Aborts, naming the seed, unless it holds.
void require(bool holds, std::string_view what);

class Random {
 public:
  explicit Random(std::uint64_t seed);

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t chances) { return below(chances) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace looplab::fuzz
