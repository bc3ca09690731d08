#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

// A server's log. A thread of its own does the writing, so a full pipe or a slow disk holds up
// nobody. Lines that find its queue full are dropped, and the log then says how many.

namespace looplab {

inline constexpr std::size_t kLongestLogLine = 512;

// From any thread. It neither waits, throws nor allocates, once the first call has started the
// thread. `descriptor` is standard output or error.
void log_to(int descriptor, std::string_view line) noexcept;

template <class... Values>
void log_line(fmt::format_string<Values...> format, Values&&... values) noexcept {
  char line[kLongestLogLine];
  const auto written = fmt::format_to_n(line, sizeof line, format, std::forward<Values>(values)...);
  log_to(STDERR_FILENO, {line, std::min(written.size, sizeof line)});
}

// The log starts its thread with its first line, and drops that line if it cannot. This throws.
void start_log();

}  // namespace looplab
