#pragma once

#include <llhttp.h>

#include <deque>
#include <functional>

#include "server/net/socket.h"

namespace looplab::loadtests {

// A client connection that sends one GET again and again, and reports each reply's status.
class ProbeConnection final : Socket::Owner {
 public:
  static constexpr int kNoAnswer = 0;
  // The server closed a connection that had been working. Any client would ask again.
  static constexpr int kAskAgain = -1;

  using OnStatus = std::function<void(int status)>;

  // `request` outlives the connection.
  ProbeConnection(Loop& loop, const Address& address, std::string_view request);

  // `on_status` is called at most once, and never from within this call.
  void ask(OnStatus on_status);

  bool is_closed() const { return !socket_.is_open(); }
  bool is_proven() const { return has_answered_ && !is_closed(); }  // accepted, and kept alive
  bool is_busy() const { return !waiting_.empty(); }

 private:
  void on_connected() override;
  void on_bytes(std::string_view bytes) override;
  void on_end() override;
  void on_error(int /*uv_error*/) override { close(); }

  void finish_reply();
  void close();

  Socket socket_;
  std::string_view request_;
  llhttp_t parser_{};
  std::deque<OnStatus> waiting_;
  bool is_connected_ = false;
  bool has_answered_ = false;
  bool is_mid_reply_ = false;
  bool keeps_alive_ = false;
};

}  // namespace looplab::loadtests
