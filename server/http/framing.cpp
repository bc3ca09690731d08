#include "server/http/framing.h"

#include <fmt/format.h>

#include "common/text.h"
#include "server/http/error.h"

namespace looplab::http {
namespace {

constexpr std::uint64_t packed(std::string_view text) {
  std::uint64_t bytes = 0;
  for (const char byte : text) bytes = bytes << 8 | static_cast<unsigned char>(byte);
  return bytes;
}

void check_host(const Request& request) {
  const std::size_t hosts = request.headers.count("host");
  if (hosts > 1 || (hosts == 0 && !request.is_http_1_0)) {
    throw Error{400, "send exactly one Host header"};
  }
  for (const char byte : request.headers.get("host")) {
    if (byte <= ' ' || byte == '/' || byte == '\\' || byte == '@' || byte == '?' || byte == '#') {
      throw Error{400, "the Host header must be a host with an optional port"};
    }
  }
}

void check_transfer_encoding(const Request& request) {
  const std::size_t encodings = request.headers.count("transfer-encoding");
  if (encodings == 0) return;
  if (request.is_http_1_0) throw Error{400, "HTTP/1.0 has no Transfer-Encoding; use HTTP/1.1"};
  const std::string_view coding = request.headers.get("transfer-encoding");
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
  for (const char byte : bytes) {
    if (fault_ != Fault::none) return;
    if ((previous_ == '\r') != (byte == '\n')) {
      fault_ = Fault::line_end;
    } else if (previous_ == '\n' && (byte == ' ' || byte == '\t' || byte == ':')) {
      fault_ = Fault::line_start;
    } else if (in_request_line_ && byte != '\r' && byte != '\n') {
      add_to_request_line(byte);
    } else if (in_request_line_ && started()) {  // empty lines before a request are allowed
      end_request_line();
    }
    previous_ = byte;
  }
}

void LineChecker::add_to_request_line(char byte) noexcept {
  if (byte == ' ') in_method_ = false;
  if (in_method_ && !is_token_character(byte)) fault_ = Fault::method;
  ++request_line_length_;
  request_line_tail_ = request_line_tail_ << 8 | static_cast<unsigned char>(byte);
}

void LineChecker::end_request_line() noexcept {
  in_request_line_ = false;
  if (request_line_tail_ == packed("HTTP/1.1") || request_line_tail_ == packed("HTTP/1.0")) return;
  fault_ = request_line_tail_ >> 24 == packed("HTTP/") ? Fault::other_version : Fault::not_http;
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
