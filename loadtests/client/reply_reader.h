#pragma once

#include <llhttp.h>

#include <optional>
#include <stdexcept>

#include "loadtests/client/body_reader.h"

namespace looplab::loadtests {

struct MalformedReply : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Turns bytes into one reply, in constant memory. It knows nothing of sockets.
//
// Servers get away with whatever curl and browsers read, which is more than llhttp does. So every
// line is tidied first, and llhttp sees only those that frame the body.
class ReplyReader {
 public:
  // Both outlive the reader.
  ReplyReader(const Message& message, Reply& reply);
  ReplyReader(const ReplyReader&) = delete;
  ReplyReader& operator=(const ReplyReader&) = delete;

  // Consumes `input` up to the reply's end, and says whether that came. Throws a MalformedReply.
  bool read(std::string_view& input);

  // The connection has closed. Says whether that was how the reply ends.
  bool finish();

  bool has_begun() const { return head_size_ > 0; }
  int status() const { return parser_.status_code; }
  bool keeps_alive() const { return keeps_alive_; }

 private:
  enum class Part { status_line, headers, body, complete };

  void read_line(std::string_view& input);
  void take_line(std::string_view line);
  void take_header(std::string_view name, std::string_view value);
  void end_head();
  void parse(std::initializer_list<std::string_view> pieces);

  const Message& message_;
  Reply& reply_;
  llhttp_t parser_{};
  Part part_ = Part::status_line;
  std::string partial_line_;
  std::size_t head_size_ = 0;
  std::string content_length_;
  std::string transfer_encoding_;
  std::optional<BodyReader> body_;
  bool keeps_alive_ = false;
};

}  // namespace looplab::loadtests
