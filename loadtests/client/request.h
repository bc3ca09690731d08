#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "loadtests/client/target.h"

namespace looplab::loadtests {

// Bytes that are held once, however many requests send them.
class Body {
 public:
  Body() = default;
  explicit Body(std::string bytes)
      : bytes_{std::make_shared<const std::string>(std::move(bytes))} {}

  std::string_view view() const { return bytes_ ? std::string_view{*bytes_} : ""; }

 private:
  std::shared_ptr<const std::string> bytes_;
};

// A request ready to send, and what to look for in its reply. It is cheap to copy.
struct Message {
  std::shared_ptr<const std::string> bytes;  // the head, and the body unless that is large
  bool is_head = false;
  Body large_body;
  // If set, it takes the next piece off what is left of that body, and gives it as it is to be
  // sent.
  std::function<std::string(std::string_view& rest)> take_piece;

  std::string_view text_to_find;  // in the reply's body
  bool finds_graphql_errors = false;
  bool wants_excerpt = false;         // of the reply's body
  std::size_t body_limit = SIZE_MAX;  // after this much of it, the client hangs up
  bool wants_arrival_time = false;    // from the kernel, and not from when this process woke
  double read_rate = 0;               // if set, the body is taken at this many bytes a second
};

struct Request {
  static constexpr std::size_t kLargeBody = 256 * 1024;

  std::string head(std::size_t body_size) const;
  Message to_message() const;

  Target target;
  std::string method = "GET";
  Body body;
};

}  // namespace looplab::loadtests
