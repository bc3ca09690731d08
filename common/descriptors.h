#pragma once

#include <sys/resource.h>

#include <cstddef>

namespace looplab {

// Lets the process open as many files as it may, and returns how many that is. The usual soft
// limit of 1,024 exists only for programs that use select().
inline std::size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace looplab
