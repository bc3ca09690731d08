#include "server/http/framing.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/byte_set.h"
#include "server/http/error.h"

namespace looplab::http {
namespace {

// Visible ASCII, but for what would end the host in a URL.
constexpr ByteSet kHostBytes{"!\"$%&'()*+,-.:;<=>[]^_`{|}~"};

void check_host(const Request& request) {
  const auto [host, count] = request.headers.find("host");
  if (count > 1 || (count == 0 && !request.is_http_1_0)) {
    throw Error{400, "send exactly one Host header"};
  }
  if (!kHostBytes.has_all_of(host)) {
    throw Error{400, "the Host header must be a host with an optional port"};
  }
}

void check_transfer_encoding(const Request& request) {
  const auto [coding, encodings] = request.headers.find("transfer-encoding");
  if (encodings == 0) return;
  if (request.is_http_1_0) throw Error{400, "HTTP/1.0 has no Transfer-Encoding; use HTTP/1.1"};
  if (encodings > 1 || coding.empty() || coding.starts_with("chunked,")) {
    throw Error{400, "Transfer-Encoding must be exactly one 'chunked', or absent"};
  }
  if (!request.headers.is("transfer-encoding", "chunked")) {
    throw Error{501, "the only transfer coding supported is 'chunked'; send the body uncompressed"};
  }
}

}  // namespace

void LineChecker::add(std::string_view bytes) noexcept {
  run_length_ += bytes.size();
  while (!bytes.empty() && fault_ == Fault::none) {
    if (place_ != Place::after_cr) {
      const std::size_t cr = bytes.front() == '\r' ? 0 : bytes.find('\r');
      if (cr > 0) add_text(bytes.substr(0, cr));
      if (cr == std::string_view::npos || fault_ != Fault::none) return;
      if (in_request_line_ && started()) end_request_line();  // empty lines before it are allowed
      place_ = Place::after_cr;
      bytes.remove_prefix(cr + 1);
      if (bytes.empty()) return;
    }
    if (bytes.front() != '\n' && fault_ == Fault::none) fault_ = Fault::line_end;
    place_ = Place::line_start;
    bytes.remove_prefix(1);
  }
}

inline void LineChecker::add_text(std::string_view text) noexcept {
  const std::size_t bare_lf = text.find('\n');
  const bool is_folded = text[0] == ' ' || text[0] == '\t' || text[0] == ':';
  if (std::exchange(place_, Place::in_line) == Place::line_start && is_folded) {
    fault_ = Fault::line_start;
  } else if (in_request_line_) {
    add_to_request_line(text.substr(0, bare_lf));
  }
  if (bare_lf != std::string_view::npos && fault_ == Fault::none) fault_ = Fault::line_end;
}

inline void LineChecker::add_to_request_line(std::string_view text) noexcept {
  if (in_method_) {
    const std::size_t end = kTokenBytes.span(text);
    in_method_ = end == text.size();
    if (!in_method_ && text[end] != ' ') {
      fault_ = Fault::method;
      return;
    }
  }
  request_line_length_ += text.size();
  if (text.size() >= tail_.size()) {
    text.copy(tail_.data(), tail_.size(), text.size() - tail_.size());
  } else {
    text.copy(std::shift_left(tail_.begin(), tail_.end(), std::ssize(text)), text.size());
  }
}

inline void LineChecker::end_request_line() noexcept {
  in_request_line_ = false;
  const std::string_view version{tail_.data(), tail_.size()};
  if (version == "HTTP/1.1" || version == "HTTP/1.0") return;
  fault_ = version.starts_with("HTTP/") ? Fault::other_version : Fault::not_http;
}

void LineChecker::check(const Limit<std::size_t>& max_head) const {
  if (request_line_length_ > max_head.value) {
    throw Error{
        414, fmt::format("the request line is over the limit of {} bytes ({}); send a shorter URL",
                         max_head.value, max_head.name)};
  }
  switch (fault_) {
    case Fault::none:
      break;
    case Fault::line_end:
      throw Error{400, "a line ends in a bare CR or LF; end each line with CRLF"};
    case Fault::line_start:
      throw Error{400, "a line starts with white space or a colon; headers cannot be folded"};
    case Fault::method:
      throw Error{400, "the request does not start with a method; send plain HTTP, not TLS"};
    case Fault::not_http:
      throw Error{400, "the request line must end in HTTP/1.1 or HTTP/1.0"};
    case Fault::other_version:
      throw Error{505, "this server speaks HTTP/1.1 and HTTP/1.0 only"};
  }
  const bool in_url = in_request_line_ && started();  // which may yet earn a 414
  if (run_length_ > max_head.value && !in_url) {
    throw Error{431, fmt::format("the request head or trailer is over the limit of {} bytes "
                                 "({}); send fewer or shorter headers",
                                 max_head.value, max_head.name)};
  }
}

void check_head(const Request& request) {
  check_host(request);
  check_transfer_encoding(request);
}

void check_trailers(const Headers& trailers) {
  if (trailers.count("content-length") + trailers.count("transfer-encoding") > 0) {
    throw Error{400, "a trailer may not hold Content-Length or Transfer-Encoding"};
  }
}

}  // namespace looplab::http
