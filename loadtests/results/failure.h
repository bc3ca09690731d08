#pragma once

#include <cstdint>
#include <string_view>

namespace looplab::loadtests {

// Why a request got no reply.
enum class Failure : std::uint8_t {
  none,
  cannot_connect,
  tls,
  closed,
  malformed,
  timed_out,
  redirect_loop,
  local,  // the measuring side ran out of descriptors, ports or memory
};

// As result files and reports have them.
inline constexpr std::string_view kFailureNames[] = {
    "",          "cannot connect",     "TLS error",         "connection closed", "malformed reply",
    "timed out", "too many redirects", "no local resources"};

inline std::string_view name_of(Failure failure) {
  return kFailureNames[static_cast<int>(failure)];
}

}  // namespace looplab::loadtests
