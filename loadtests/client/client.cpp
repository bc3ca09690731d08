#include "loadtests/client/client.h"

#include <fmt/format.h>

#include "server/loop/awaitables.h"

namespace looplab::loadtests {
namespace {

bool is_local_shortage(int uv_error) {
  return uv_error == UV_EMFILE || uv_error == UV_ENFILE || uv_error == UV_EADDRNOTAVAIL ||
         uv_error == UV_ENOMEM || uv_error == UV_ENOBUFS;
}

}  // namespace

struct Client::Exchange {
  bool is_sent() const { return unsent.empty() && unsent_body.empty(); }

  const Message& message;
  std::string_view unsent;
  std::string_view unsent_body;
  Reply reply;
  bool should_retry = false;
  Promise done;
  Instant asked = Clock::now();
};

Task<Reply> Client::ask(Message message) {
  for (bool is_retry = false;; is_retry = true) {
    Exchange exchange{message, *message.bytes, message.large_body.view()};
    exchange.reply.waited_to_connect = !is_accepted();
    exchange.reply.was_sent_again = is_retry && has_reused_a_connection_;
    exchanges_.push_back(&exchange);
    is_open() ? send_requests() : connect();
    co_await exchange.done;
    if (!exchange.should_retry) co_return std::move(exchange.reply);
  }
}

Task<Reply> Client::ask(Message message, Duration timeout) {
  // The loop's timers count whole milliseconds, and may be one early.
  const TimerId timer = loop_.set_timeout(timeout + 1ms, [this] { hang_up(); });
  Reply reply = co_await ask(std::move(message));
  loop_.clear_timer(timer);
  co_return reply;
}

void Client::hang_up() {
  was_hung_up_ = true;
  const bool is_mid_reply = reader_ && reader_->has_begun();
  close(Failure::timed_out, is_mid_reply ? "it began one and went on" : "it did not answer");
}

// Sending

void Client::connect() {
  is_connected_ = has_answered_ = false;
  tls_.reset();
  try {
    socket_.emplace(loop_, static_cast<Owner&>(*this)).connect_to(target_.address);
  } catch (const std::system_error& error) {
    on_error(-error.code().value());
  }
}

void Client::on_connected() {
  is_connected_ = true;
  if (exchanges_.front()->message.wants_arrival_time) socket_->date_arrivals();
  if (!target_.tls) return send_requests();
  const std::string& host = target_.host;
  tls_.emplace(*target_.tls, host.starts_with('[') ? host.substr(1, host.size() - 2) : host,
               [this](std::string_view bytes) { socket_->write(bytes); });
}

void Client::send_requests() {
  if (!is_connected_ || (tls_ && !tls_->is_established())) return;
  while (fully_sent_ < exchanges_.size() && !socket_->congested()) {
    Exchange& exchange = *exchanges_[fully_sent_];
    const bool is_in_body = exchange.unsent.empty();
    std::string_view& unsent = is_in_body ? exchange.unsent_body : exchange.unsent;
    const auto write = [this](std::string_view piece) {
      tls_ ? tls_->write(piece) : socket_->write(piece);
    };
    if (is_in_body && exchange.message.take_piece) {
      write(exchange.message.take_piece(unsent));
    } else {
      // In pieces, so that the socket never holds a copy of a whole large body.
      write(unsent.substr(0, Request::kLargeBody));
      unsent.remove_prefix(std::min(Request::kLargeBody, unsent.size()));
    }
    if (exchange.is_sent()) ++fully_sent_;
  }
}

// Receiving

void Client::on_bytes(std::string_view bytes) {
  try {
    tls_ ? decrypt_replies(bytes) : read_replies(bytes);
  } catch (const MalformedReply& error) {
    close(Failure::malformed, fmt::format("its reply could not be parsed: {}", error.what()));
  } catch (const TlsError& error) {
    close(Failure::tls, error.what());
  }
  arrival_.reset();
}

void Client::decrypt_replies(std::string_view bytes) {
  tls_->receive(bytes);
  while (is_open() && !(bytes = tls_->read()).empty()) read_replies(bytes);
  if (is_open()) tls_->was_closed_by_server() ? on_end() : send_requests();
}

void Client::read_replies(std::string_view bytes) {
  while (!bytes.empty() && is_open()) {
    if (!is_busy()) return close(Failure::closed, {});  // such as a 408 for being idle
    if (!reader_) {
      exchanges_.front()->reply.began = loop_.now();
      reader_.emplace(exchanges_.front()->message, exchanges_.front()->reply);
    }
    if (!reader_->read(bytes)) return keep_to_read_rate();
    finish_reply();
  }
}

void Client::keep_to_read_rate() {
  const Exchange& exchange = *exchanges_.front();
  if (exchange.message.read_rate == 0 || pause_) return;
  const double seconds = static_cast<double>(exchange.reply.body_size) / exchange.message.read_rate;
  const Duration ahead = exchange.reply.began + from_seconds(seconds) - Clock::now();
  if (ahead <= 0ms) return;
  socket_->set_reading(false);
  pause_ = loop_.set_timeout(ahead, [this] {
    pause_.reset();
    socket_->set_reading(true);
  });
}

void Client::finish_reply() {
  Exchange& exchange = *exchanges_.front();
  exchange.reply.status = reader_->status();
  // The kernel's date is by the wall clock, which may have been set meanwhile.
  exchange.reply.ended = arrival_ && *arrival_ > exchange.asked ? *arrival_ : Clock::now();
  exchange.done.resolve();
  // A reply that comes before the whole request has gone leaves the connection unusable.
  const bool is_reusable = reader_->keeps_alive() && exchange.is_sent();
  reader_.reset();
  exchanges_.pop_front();
  if (std::exchange(has_answered_, true)) has_reused_a_connection_ = true;
  if (is_reusable) {
    --fully_sent_;
  } else {
    close(Failure::closed, {});
  }
}

// Ending

void Client::on_end() {
  if (reader_ && reader_->finish()) return finish_reply();
  close(Failure::closed, reader_ ? "it closed the connection in the middle of its reply"
                                 : "it closed the connection without a reply");
}

void Client::on_error(int uv_error) {
  const Failure failure = is_local_shortage(uv_error) ? Failure::local
                          : is_connected_             ? Failure::closed
                                                      : Failure::cannot_connect;
  close(failure, fmt::format("the connection failed ({})", uv_strerror(uv_error)));
}

void Client::close(Failure failure, std::string_view cause) {
  if (socket_) socket_->close();
  if (pause_) loop_.clear_timer(*std::exchange(pause_, {}));
  // A server may close a kept connection just as a request is sent, so curl and browsers retry.
  bool was_being_answered = reader_.has_value();
  reader_.reset();
  fully_sent_ = 0;
  for (; is_busy(); exchanges_.pop_front()) {
    Exchange& exchange = *exchanges_.front();
    exchange.should_retry =
        !std::exchange(was_being_answered, false) && failure == Failure::closed && has_answered_;
    exchange.reply.failure = failure;
    exchange.reply.cause = cause;
    exchange.reply.ended = Clock::now();
    exchange.done.resolve();
  }
}

}  // namespace looplab::loadtests
