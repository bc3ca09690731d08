#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "server/http/server_state.h"

namespace looplab::http {

class Connection;

// A handler's end of its connection, for a body or a reply that is too large to hold whole. The
// client sends no faster than `read` is awaited, and `drain` waits until it has taken the reply.
//
//   stream.write_head(head, size);
//   for (std::string& piece : pieces) {
//     stream.write(std::move(piece));
//     co_await stream.drain();
//   }
//
// Await one call at a time. Each wait also yields to other clients. Any call throws an Error once
// the client has left or timed out, or the server is closing: let that end the handler.
class Stream {
 public:
  static constexpr std::size_t kPieceSize = 64 * kKiB;  // of a reply: there is always room for one

  Stream(ServerState& server, Connection& connection, ReplyFraming framing,
         std::stop_token stop) noexcept;
  ~Stream() { server_.reserved_bytes -= reserved_; }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // The next piece of the request's body, which is empty only at its end.
  Task<std::string> read();

  // Either give the whole reply, to be sent when the handler ends...
  void reply_with(Reply reply) { reply_ = std::move(reply); }
  // ...or its head, and then exactly `length` bytes. An exception from then on cuts it short.
  void write_head(const Reply& head, std::uint64_t length);
  void write(std::string piece);  // never waits, and holds whatever the client is not ready for
  Task<> drain();

  // Before holding more than one piece of the reply: refuses the request if there is no room.
  void reserve(std::size_t bytes);

  const std::stop_token& stop_token() const { return stop_; }

 private:
  friend Connection;

  enum class Awaited { nothing, turn, input, drain };
  struct Wake {
    void operator()() const { stream->changed_.wake(); }
    Stream* stream;
  };

  Task<Reply> run(const Route& route, const Request& request);
  Task<> wait_for(Awaited awaited);
  bool has_come(Awaited awaited);
  Connection& connection();  // or throws the reason why the handler cannot go on

  bool has_read_body() const;  // to its end, and found it good
  bool has_written_head() const { return bytes_owed_.has_value(); }

  ServerState& server_;
  Connection* connection_;  // null once it has closed
  ReplyFraming framing_;
  Reply reply_;
  std::optional<std::uint64_t> bytes_owed_;
  std::size_t reserved_ = 0;
  std::exception_ptr bad_body_;
  bool has_timed_out_ = false;

  Awaited awaited_ = Awaited::nothing;
  Waiter changed_;
  CallbackQueue::Node turn_;
  const std::stop_token stop_;
  const std::stop_callback<Wake> on_stop_{stop_, Wake{this}};
};

}  // namespace looplab::http
