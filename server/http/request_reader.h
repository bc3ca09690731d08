#pragma once

#include <llhttp.h>

#include <exception>
#include <memory>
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

  // At the head event: sets a tighter limit for this body, and checks its declared length. One that
  // is streamed is never held whole, so it has the stream's limit in place of the others.
  void limit_body(std::size_t max_bytes, bool is_streamed);
  std::string take_body();  // what has come since the last call

  bool expects_small_body() const;  // at the head event

  std::size_t body_size() const { return body_size_; }  // so far
  bool is_complete() const { return message_complete_; }
  bool is_blank() const { return lines_.is_blank(); }  // not a byte of a request has come
  bool in_head() const { return lines_.started() && !head_complete_; }
  bool in_body() const { return head_complete_; }

 private:
  struct Callbacks;

  Event parse(std::string_view& input);
  Event refuse_unknown_method(std::string_view& input);
  void check_lines_up_to(const char* end);
  const Limit<std::size_t>& general_limit() const;
  void check_body_size(std::uint64_t size) const;
  void finish_head();

  const Limits& limits_;
  const BodyStore& bodies_;
  llhttp_t parser_{};
  Request request_;
  std::unique_ptr<Headers> trailers_;  // which hardly any request has
  LineChecker lines_;
  const char* checked_ = nullptr;  // within the input being read
  std::exception_ptr failure_;     // in a callback, to be thrown once llhttp has returned
  std::size_t max_body_;
  std::size_t body_size_ = 0;
  bool is_streamed_ = false;
  bool head_complete_ = false;
  bool message_complete_ = false;
};

}  // namespace looplab::http
