#include "server/http/stream.h"

#include <fmt/format.h>

#include "server/http/connection.h"
#include "server/http/refusal.h"

namespace looplab::http {
namespace {

constexpr std::size_t kInputPerTurn = 32 * kKiB;

struct UntilWoken : std::suspend_always {
  void await_suspend(std::coroutine_handle<> coroutine) const { waiter->suspend(coroutine); }
  Waiter* waiter;
};

}  // namespace

Stream::Stream(ServerState& server, Connection& connection, ReplyFraming framing,
               std::stop_token stop) noexcept
    : server_{server}, connection_{&connection}, framing_{framing}, stop_{std::move(stop)} {
  connection.stream_ = this;
}

Task<Reply> Stream::run(const Route& route, const Request& request) {
  co_await route.reply_streaming(request, *this);
  if (bytes_owed_.value_or(0) > 0)
    throw std::logic_error{"the reply is shorter than its head says"};
  // The reservation ends with this stream, so the stream lasts until the bytes have gone.
  if (has_written_head()) co_await wait_for(Awaited::drain);
  co_return std::move(reply_);
}

Task<std::string> Stream::read() {
  while (!connection().reader_->is_complete()) {
    co_await wait_for(Awaited::input);
    co_await wait_for(Awaited::turn);
    try {
      std::string piece = connection().take_body(kInputPerTurn);
      if (!piece.empty()) co_return piece;
    } catch (...) {
      bad_body_ = std::current_exception();  // the parser cannot go on, so neither can a retry
    }
  }
  co_return "";
}

bool Stream::has_read_body() const { return !bad_body_ && connection_->reader_->is_complete(); }

void Stream::reserve(std::size_t bytes) {
  const auto& [limit, name] = server_.limits.max_unsent;
  if (reserved_ + bytes > limit) {
    throw Error{400, fmt::format("the reply alone is over the limit of {} bytes for all that are "
                                 "held ({}); ask for less",
                                 limit, name)};
  }
  if (server_.reserved_bytes + bytes > limit) {
    throw Error{503, fmt::format("the replies held at once are at the limit of {} bytes ({}); try "
                                 "again shortly",
                                 limit, name)};
  }
  reserved_ += bytes;
  server_.reserved_bytes += bytes;
}

void Stream::write_head(const Reply& head, std::uint64_t length) {
  Connection& client = connection();
  if (has_written_head()) throw std::logic_error{"a reply has only one head"};
  framing_.keep_alive = framing_.keep_alive && client.can_be_kept_alive();
  bytes_owed_ = framing_.head_only ? 0 : length;
  reply_.status = head.status;
  client.socket_.keep_little_in_kernel();
  client.act([&] { write_reply_head(client.socket_, head, length, framing_); });
}

void Stream::write(std::string piece) {
  Connection& client = connection();
  if (!has_written_head()) throw std::logic_error{"a reply starts with its head"};
  if (framing_.head_only) return;
  if (piece.size() > *bytes_owed_) throw std::logic_error{"the reply is longer than its head says"};
  *bytes_owed_ -= piece.size();
  client.act([&] { client.socket_.write_without_copy(std::move(piece)); });
}

Task<> Stream::drain() {
  co_await wait_for(Awaited::drain);
  co_await wait_for(Awaited::turn);
}

// The connection wakes this after each of its events, and chooses its state by what is awaited.
Task<> Stream::wait_for(Awaited awaited) {
  if (awaited == Awaited::turn) server_.yielded.push(turn_, Wake{this});
  while (!has_come(awaited)) {
    awaited_ = awaited;
    connection().act([] {});
    if (connection_) co_await UntilWoken{{}, &changed_};
    awaited_ = Awaited::nothing;
  }
  if (awaited == Awaited::turn) server_.yield_budget.yield_cpu();
}

bool Stream::has_come(Awaited awaited) {
  const Connection& client = connection();
  return awaited == Awaited::turn    ? !turn_.is_queued()
         : awaited == Awaited::input ? !client.backlog_.empty()
                                     : !client.socket_.congested();
}

Connection& Stream::connection() {
  if (bad_body_) std::rethrow_exception(bad_body_);
  if (has_timed_out_) throw body_timeout_error(server_.limits);
  // A client that has gone reads no reply, so only a shutdown is worth explaining.
  if (stop_.stop_requested()) throw Error{503, "the server shut down before this request ended"};
  return *connection_;
}

}  // namespace looplab::http
