#pragma once

#include "loadtests/client/request.h"

namespace looplab::loadtests {

// What requests hold that no output may: their queries, their bodies and most headers' values.
// A server's own words, in a reply or in its log, may repeat any of it.
class Secrets {
 public:
  void add(const Request& request);

  // With *** for each word of `shortest` letters or more that may be part of one, and for any that
  // looks like a token.
  std::string hidden_in(std::string_view text, std::size_t shortest) const;

 private:
  bool is_value(std::string_view word) const;

  std::string text_;
};

}  // namespace looplab::loadtests
