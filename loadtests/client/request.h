#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "loadtests/client/target.h"

namespace looplab::loadtests {

// A request ready to send, and what to look for in its reply. It is cheap to copy.
struct Message {
  std::shared_ptr<const std::string> bytes;
  bool is_head = false;
  std::string_view text_to_find;      // in the reply's body
  bool wants_excerpt = false;         // of the reply's body
  std::size_t body_limit = SIZE_MAX;  // after this much of it, the client hangs up
  bool wants_arrival_time = false;    // from the kernel, and not from when this process woke
  double read_rate = 0;               // if set, the body is taken at this many bytes a second
};

struct Request {
  Message to_message() const;

  Target target;
  std::string method = "GET";
  std::string body;
};

}  // namespace looplab::loadtests
