#pragma once

#include <deque>
#include <optional>

#include "loadtests/client/reply_reader.h"
#include "server/loop/task.h"
#include "server/net/socket.h"

namespace looplab::loadtests {

// One connection to a server, over TLS if its URL says so, and opened again whenever it is needed.
// It must outlive its tasks: call `hang_up`, and let the microtasks run.
//
//   Client client{loop, target};
//   const Reply reply = co_await client.ask(message, 5s);
class Client final : Socket::Owner {
 public:
  Client(Loop& loop, const Target& target) : loop_{loop}, target_{target} {}

  // While it is busy, further requests are pipelined. A failure is a Reply, never an exception.
  Task<Reply> ask(Message message);
  Task<Reply> ask(Message message, Duration timeout);

  // Closes the connection. Requests that are still waiting have timed out.
  void hang_up();

  bool was_hung_up() const { return was_hung_up_; }
  bool is_busy() const { return !exchanges_.empty(); }
  // The server has accepted this connection, answered on it, and kept it open.
  bool is_accepted() const { return has_answered_ && is_open(); }

 private:
  struct Exchange;

  void on_connected() override;
  void on_arrival(Instant at) override { arrival_ = at; }
  void on_bytes(std::string_view bytes) override;
  void on_drained() override { send_requests(); }
  void on_end() override;
  void on_error(int uv_error) override;

  bool is_open() const { return socket_ && socket_->is_open(); }
  void connect();
  void send_requests();
  void decrypt_replies(std::string_view bytes);
  void read_replies(std::string_view bytes);
  void keep_to_read_rate();
  void finish_reply();
  void close(Failure failure, std::string_view cause);

  Loop& loop_;
  const Target& target_;
  std::optional<Socket> socket_;
  std::optional<TlsSession> tls_;
  std::optional<ReplyReader> reader_;  // of the first exchange's reply
  std::deque<Exchange*> exchanges_;    // they live in their tasks' frames
  std::size_t fully_sent_ = 0;         // how many of them, from the front
  std::optional<Instant> arrival_;     // of the bytes being read
  std::optional<TimerId> pause_;       // in reading
  bool was_hung_up_ = false;
  bool is_connected_ = false;
  bool has_answered_ = false;
  bool has_reused_a_connection_ = false;  // some servers close after every reply, unannounced
};

}  // namespace looplab::loadtests
