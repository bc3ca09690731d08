#pragma once

#include <cstdint>
#include <string_view>

#include "server/http/request.h"

// The rules of RFC 9112 that llhttp does not enforce. If this server and a proxy in front of it
// disagreed on where a request ends, one client's bytes could pass for another's request.
// Each check throws an Error.

namespace looplab::http {

// Watches the bytes of one request that are not body: its head, chunk sizes and trailers.
class LineChecker {
 public:
  void add(std::string_view bytes) noexcept;
  void body_came() noexcept { run_length_ = 0; }
  void check(const Limit<std::size_t>& max_head) const;

  bool started() const { return request_line_length_ > 0; }
  bool in_request_line() const { return in_request_line_; }

 private:
  enum class Fault : std::uint8_t { none, line_end, line_start, method, not_http, other_version };

  void add_to_request_line(char byte) noexcept;
  void end_request_line() noexcept;

  std::uint64_t request_line_tail_ = 0;  // its last eight bytes
  std::size_t run_length_ = 0;           // bytes since the start or the last piece of body
  std::size_t request_line_length_ = 0;
  char previous_ = '\n';
  bool in_method_ = true;
  bool in_request_line_ = true;
  Fault fault_ = Fault::none;
};

void check_head(const Request& request);
void check_trailers(const Headers& trailers);

}  // namespace looplab::http
