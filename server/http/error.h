#pragma once

#include <stdexcept>
#include <string>

namespace looplab::http {

// Thrown to refuse a request. The client sees the message, so it gives the cause and the fix.
struct Error : std::runtime_error {
  Error(int http_status, const std::string& message)
      : std::runtime_error{message}, status{http_status} {}

  int status;
};

}  // namespace looplab::http
