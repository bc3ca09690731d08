#pragma once

#include <fmt/core.h>

#include <cstdio>

namespace looplab {

// Writes to standard error. Unlike fmt::print it does not throw if the reader has gone, which
// must not be the end of a server.
template <class... Values>
void log_line(fmt::format_string<Values...> format, Values&&... values) {
  std::fputs((fmt::format(format, std::forward<Values>(values)...) + '\n').c_str(), stderr);
}

}  // namespace looplab
