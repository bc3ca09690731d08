#include "tests/fuzz/connection/client.h"

#include <netinet/tcp.h>

namespace looplab::fuzz {

Client::Client(const Address& server, std::vector<Exchange> exchanges, bool may_be_refused)
    : exchanges_{std::move(exchanges)},
      may_be_refused_{may_be_refused},
      socket_{socket(AF_INET, SOCK_STREAM, 0)} {
  for (const Exchange& exchange : exchanges_) requests_ += exchange.request;
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  require(connect(socket_, server.get(), sizeof(sockaddr_in)) == 0, "the server listens");
  Address own;
  socklen_t size = sizeof own.storage;
  getsockname(socket_, own.get(), &size);
  port_ = own.port();
  write_allowance(port_) = 0;
}

void Client::send(std::size_t most_bytes) {
  if (socket_ < 0 || has_half_closed_) return;
  const std::string_view piece = std::string_view{requests_}.substr(sent_, most_bytes);
  const ssize_t count = sendto(socket_, piece.data(), piece.size(), MSG_DONTWAIT, nullptr, 0);
  if (count > 0) sent_ += count;
  if (sent_ == requests_.size() && half_closes_when_sent) half_close();
}

void Client::receive(std::size_t most_bytes) {
  if (socket_ < 0 || was_closed_on_) return;
  write_allowance(port_) = most_bytes;
  char bytes[65536];
  ssize_t count = 0;
  while ((count = recv(socket_, bytes, sizeof bytes, MSG_DONTWAIT)) > 0) {
    received_.append(bytes, count);
  }
  was_closed_on_ = count == 0 || errno != EAGAIN;
  while (take_reply()) {
  }
  if (was_closed_on_ && !had_last_reply_ && !may_be_refused_) check_early_close();
}

void Client::half_close() {
  has_half_closed_ = true;
  shutdown(socket_, SHUT_WR);
}

void Client::leave(bool with_reset) {
  if (socket_ < 0) return;
  const linger at_once{with_reset ? 1 : 0, 0};
  setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close(std::exchange(socket_, -1));
  write_allowance(port_) = SIZE_MAX;
}

bool Client::take_reply() {
  require(received_.empty() || !had_last_reply_, "nothing follows the last reply");
  const std::size_t head_end = received_.find("\r\n\r\n");
  if (head_end == std::string::npos) return false;
  const std::string head = received_.substr(0, head_end + 4);
  require(head.starts_with("HTTP/1.1 "), "each reply starts where the last one ended");
  const int status = std::stoi(head.substr(9));
  if (status == 100) {
    received_.erase(0, head.size());
    return true;
  }

  const bool is_last = head.find("Connection: close") != std::string::npos;
  const bool is_refusal = may_be_refused_ && (status == 408 || status == 503);
  if (is_refusal && is_last) {  // it may come before the request, so its framing is unknown
    had_last_reply_ = was_closed_on_ = true;
    return false;
  }
  require(answered_ < exchanges_.size(), "there are no more replies than requests");
  const Exchange& expected = exchanges_[answered_];
  const std::size_t length =
      expected.is_head ? 0 : std::stoul(head.substr(head.find("Content-Length: ") + 16));
  if (received_.size() < head.size() + length) return false;

  require(status != 200 || !expected.is_cut_short, "nothing follows a reply that was cut short");
  require(status == expected.status || is_refusal, "a reply has its request's status");
  require(status != 200 || received_.substr(head.size(), length) == expected.body,
          "a reply has its request's body");
  require(is_last == expected.is_last || (is_last && may_be_refused_),
          "a connection is kept when it should be");
  received_.erase(0, head.size() + length);
  had_last_reply_ = is_last;
  ++answered_;
  return true;
}

void Client::check_early_close() const {
  if (answered_ < exchanges_.size() && exchanges_[answered_].is_cut_short) return;
  require(has_half_closed_ && received_.empty(),
          "the server closes only between replies, for cause");
  std::size_t next_request_end = 0;
  for (std::size_t i = 0; i <= answered_ && i < exchanges_.size(); ++i) {
    next_request_end += exchanges_[i].request.size();
  }
  require(
      answered_ == exchanges_.size() || next_request_end > sent_ || exchanges_[answered_].burns_cpu,
      "a client that half-closes gets every reply that costs no job");
}

}  // namespace looplab::fuzz
