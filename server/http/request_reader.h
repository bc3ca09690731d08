#pragma once

#include <llhttp.h>

#include <exception>
#include <string_view>

#include "server/http/framing.h"
#include "server/http/request.h"

namespace looplab::http {

// Turns bytes into requests, one at a time. It knows nothing of sockets.
class RequestReader {
 public:
  enum class Event {
    need_more,
    head,      // of a request with a body: the chance to refuse it before the body comes
    complete,  // call `next` before reading on
  };

  RequestReader(const Limits& limits, BodyStore& bodies);
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;

  // Consumes `input` up to the next event. After an exception the stream is useless.
  Event read(std::string_view& input);

  Request& request() { return request_; }
  void next() noexcept;

  // At the head event: sets a tighter limit for this body, and checks its declared length.
  void limit_body(std::size_t max_bytes);

  bool expects_small_body() const;  // at the head event

  std::size_t body_size() const { return request_.body.size(); }  // so far
  bool in_head() const { return lines_.started() && !head_complete_; }
  bool in_body() const { return head_complete_; }

 private:
  struct Callbacks;

  Event parse(std::string_view& input);
  Event refuse_unknown_method(std::string_view& input);
  void check_lines_up_to(const char* end);
  void check_body_size(std::uint64_t size) const;
  void finish_head();

  const Limits& limits_;
  const BodyStore& bodies_;
  llhttp_t parser_{};
  Request request_;
  Headers trailers_;
  LineChecker lines_;
  const char* checked_ = nullptr;  // within the input being read
  std::exception_ptr failure_;     // in a callback, to be thrown once llhttp has returned
  std::size_t max_body_;
  bool head_complete_ = false;
  bool message_complete_ = false;
};

}  // namespace looplab::http
