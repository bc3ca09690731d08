#pragma once

#include <vector>

#include "server/net/address.h"
#include "tests/fuzz/connection/routes.h"

namespace looplab::fuzz {

// Sends a pipeline of requests in whatever pieces it is told to, and checks each reply.
class Client {
 public:
  // `may_be_refused`: a 408 or 503 may stand in for any reply, and the server may close early.
  Client(const Address& server, std::vector<Exchange> exchanges, bool may_be_refused);
  ~Client() { leave(true); }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  void send(std::size_t most_bytes);
  void receive(std::size_t most_bytes);  // lets the server write that many, and reads what has come
  void half_close();
  void leave(bool with_reset);

  // Whether it has left, has been closed on, or has every reply.
  bool is_finished() const {
    return socket_ < 0 || was_closed_on_ || answered_ == exchanges_.size();
  }
  std::size_t replies() const { return answered_; }

  bool half_closes_when_sent = false;

 private:
  bool take_reply();
  void check_early_close() const;

  const std::vector<Exchange> exchanges_;
  const bool may_be_refused_;
  int socket_;
  std::uint16_t port_;
  std::string requests_;
  std::size_t sent_ = 0;
  std::string received_;
  std::size_t answered_ = 0;
  bool has_half_closed_ = false;
  bool had_last_reply_ = false;
  bool was_closed_on_ = false;
};

}  // namespace looplab::fuzz
