#pragma once

#include <string>

#include "common/clock.h"
#include "loadtests/results/failure.h"

namespace looplab::loadtests {

// What came of a request. Of the body, only what its Message asked for is kept.
struct Reply {
  int status = 0;  // 0 unless the whole reply came
  Failure failure = Failure::none;
  std::string cause;  // of the failure, in words
  Instant began;      // with its first byte
  Instant ended;
  bool waited_to_connect = false;
  bool was_sent_again = false;  // after a kept connection closed on it

  std::string location;
  std::string allow;
  std::string content_encoding;
  bool is_event_stream = false;
  bool is_from_cache = false;  // by its own headers

  std::uint64_t body_size = 0;  // as sent
  bool has_text = false;
  bool has_graphql_errors = false;
  std::string excerpt;
};

}  // namespace looplab::loadtests
