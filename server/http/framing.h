#pragma once

#include <array>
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

  bool is_blank() const { return run_length_ == 0 && !started(); }
  bool started() const { return request_line_length_ > 0; }
  bool in_request_line() const { return in_request_line_; }

 private:
  enum class Place : std::uint8_t { line_start, in_line, after_cr };
  enum class Fault : std::uint8_t { none, line_end, line_start, method, not_http, other_version };

  void add_text(std::string_view text) noexcept;  // part of a line, with no CR
  void add_to_request_line(std::string_view text) noexcept;
  void end_request_line() noexcept;

  std::array<char, 8> tail_{};  // of the request line
  std::size_t run_length_ = 0;  // bytes since the start or the last piece of body
  std::size_t request_line_length_ = 0;
  Place place_ = Place::line_start;
  bool in_method_ = true;
  bool in_request_line_ = true;
  Fault fault_ = Fault::none;
};

void check_head(const Request& request);
void check_trailers(const Headers& trailers);

}  // namespace looplab::http
