#pragma once

#include <string>
#include <system_error>

namespace looplab {

// Throws if a libuv call failed. On Unix its error codes are negated errno values.
inline void check_uv(int status, const char* action) {
  if (status < 0) throw std::system_error{-status, std::generic_category(), action};
}

}  // namespace looplab
