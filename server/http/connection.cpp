#include "server/http/connection.h"

#include "server/http/refusal.h"
#include "server/http/stream.h"
#include "server/loop/awaitables.h"

namespace looplab::http {
namespace {

using enum ConnectionState;

constexpr Duration kPipelineBudget = 200us;
constexpr std::size_t kMaxBacklog = 16 * kKiB;

// When the server is full: how long a client may keep it waiting, and how long an upload that is
// well under way may go on.
constexpr Duration kWaitWhenFull = 100ms;
constexpr Duration kUploadTimeWhenFull = 1s;
constexpr std::size_t kUploadUnderWay = 64 * kKiB;

// Turns what `make_reply` throws into a reply.
Reply or_error_reply(const auto& make_reply) noexcept {
  try {
    return make_reply();
  } catch (...) {
    return reply_to_current_exception();
  }
}

}  // namespace

Connection::Connection(ServerState& server) : server_{server}, socket_{server.loop, *this} {}

// States

void Connection::react(const auto& event) noexcept {
  try {
    if (!reader_) borrow_reader();
    const Socket::Cork cork{socket_};
    event();
  } catch (...) {
    Loop::report_uncaught(std::current_exception());
    return close();
  }
  const State next = next_state();
  if (next == closed) return close();
  if (next == lingering && state() != lingering) socket_.finish_writing();
  if (next == finishing || next == lingering) std::exchange(backlog_, {});
  // Each piece of a body restarts its timeout. A head has one timeout for the whole.
  if (next != state() || next == reading_body) move_to(next);
  // Backpressure: a client that sends faster than it is served fills its own socket.
  socket_.set_reading(backlog_.size() < kMaxBacklog && !next_turn_.is_queued());
  if (stream_) stream_->changed_.wake();
  if (next == idle && reader_->is_blank()) server_.spare_reader = std::move(reader_);
}

// Most connections are idle, and most requests come in one read, so one reader serves nearly all.
void Connection::borrow_reader() {
  reader_ = server_.spare_reader ? std::move(server_.spare_reader)
                                 : std::make_unique<RequestReader>(server_.limits, server_.bodies);
  reader_->request().socket = socket_.descriptor();
}

void Connection::act(const Callback& event) noexcept { react(event); }

ConnectionState Connection::next_state() const {
  if (stream_) {
    if (socket_.congested()) return streaming_out;
    if (stream_->awaited_ != Stream::Awaited::input || !backlog_.empty()) return handling;
    return socket_.has_input_ended() ? closed : streaming_in;
  }
  if (state() == handling || state() == closed) return state();
  if (socket_.congested()) return takes_requests() ? writing : finishing;
  if (!takes_requests()) return socket_.has_input_ended() ? closed : lingering;
  if (socket_.has_input_ended() && backlog_.empty()) return closed;
  return reader_->in_body() ? reading_body : reader_->in_head() ? reading_head : idle;
}

bool Connection::takes_requests() const {
  return state() == idle || state() == reading_head || state() == reading_body ||
         state() == writing;
}

bool Connection::has_handler() const { return state() == handling || stream_ != nullptr; }

// Closing after a reply makes room without losing any request. And after a body that a stream has
// not read to its end, there is no next request to find.
bool Connection::can_be_kept_alive() const {
  return !server_.shutting_down && !server_.is_full && (!stream_ || stream_->has_read_body());
}

void Connection::accept(ServerState& server, uv_stream_t* listener) {
  const auto connection = std::make_shared<Connection>(server);
  connection->borrow_reader();  // here, where a failure leaves the client waiting to be accepted
  connection->entry_ = server.connections.add(connection);
  connection->react([&] { connection->socket_.accept_from(listener); });
}

void Connection::close() noexcept {
  if (state() == closed) return;
  move_to(closed);
  next_turn_.cancel();
  closing_turn_.cancel();
  reader_.reset();
  if (stream_) std::exchange(stream_, nullptr)->connection_ = nullptr;
  stop_.request_stop();
  socket_.close([this] { server_.connections.destroy(entry_); });
}

// Input

void Connection::on_bytes(std::string_view bytes) {
  react([&] {
    const bool more_is_coming = bytes.size() == Socket::kReadSize;
    if (backlog_.empty()) serve(bytes);
    if (takes_requests() || has_handler()) backlog_ += bytes;
    if (more_is_coming) yield();
  });
}

// `react` closes the connection once nothing is owed to the client.
void Connection::on_end() { stop_handler_if_client_left(); }

// Ending a stream unwinds its coroutines. Thousands can fail at once, so they take turns at that.
void Connection::on_error(int /*uv_error*/) {
  if (!stream_) return close();
  server_.yielded.push(closing_turn_, [this] { close(); });
}

void Connection::serve_backlog() {
  react([&] {
    std::string_view input = backlog_;
    serve(input);
    backlog_.erase(0, backlog_.size() - input.size());
    if (backlog_.empty()) backlog_.shrink_to_fit();
  });
}

// Answers the requests in `input` for as long as it can, and leaves the rest there.
void Connection::serve(std::string_view& input) {
  if (context_) server_.loop.switch_context(context_);
  const Instant budget_end = server_.loop.now() + kPipelineBudget;
  try {
    while (!input.empty() && takes_requests() && !socket_.congested() && !next_turn_.is_queued()) {
      const RequestReader::Event event = reader_->read(input);
      if (event == RequestReader::Event::head) admit_body();
      if (event != RequestReader::Event::complete) continue;
      dispatch();
      if (!input.empty() && Clock::now() > budget_end) yield();
    }
  } catch (...) {
    refuse(reply_to_current_exception());
  }
}

void Connection::yield() {
  server_.yielded.push(next_turn_, [this] {
    serve_backlog();
    server_.yield_budget.yield_cpu();  // while many wait here the loop never sleeps, like a worker
  });
}

// Requests

void Connection::admit_body() {
  const Request& request = reader_->request();
  const Route& route = server_.router.find(request);
  context_ = std::make_shared<RequestContext>(RequestContext{route.id});
  upload_began_ = server_.loop.now();
  server_.loop.switch_context(context_);
  reader_->limit_body(route.max_body, route.reply_streaming != nullptr);

  const bool expects_continue = !request.is_http_1_0 && request.headers.count("expect") > 0;
  if (expects_continue && !request.headers.is("expect", "100-continue")) {
    throw Error{417, "the only expectation supported is 100-continue"};
  }
  // Refusing now costs the connection, so a small body that is already on its way is read first.
  if (!expects_continue && !route.reply_streaming && reader_->expects_small_body()) return;
  if (const auto refusal = refusal_of(request, route, server_)) return refuse(*refusal);
  if (expects_continue) socket_.write("HTTP/1.1 100 Continue\r\n\r\n");
  if (route.reply_streaming) start_handler(route);
}

void Connection::dispatch() {
  Loop& loop = server_.loop;
  const Request& request = reader_->request();
  const Route& route = server_.router.find(request);
  std::optional<Reply> refusal = refusal_of(request, route, server_);
  if (!refusal && !route.reply_now) return start_handler(route);

  loop.switch_context(route.context);
  const Reply reply =
      refusal ? std::move(*refusal) : or_error_reply([&] { return route.reply_now(request); });
  send(reply, ReplyFraming::of(request));
  server_.on_reply(route.id, reply.status, Clock::now() - loop.now());
  end_request();
}

void Connection::end_request() {
  context_ = nullptr;
  reader_->next();
}

void Connection::start_handler(const Route& route) {
  if (!context_) context_ = std::make_shared<RequestContext>(RequestContext{route.id});
  server_.loop.switch_context(context_);
  stop_ = {};
  run_handler(server_, weak_from_this(), route, std::move(reader_->request()), stop_.get_token());
  stops_at_half_close_ = route.burns_cpu && !stream_;
  move_to(handling);
  if (!stream_) end_request();
}

// Static, because the connection may be gone by the time the handler ends.
Task<> Connection::run_handler(ServerState& server, std::weak_ptr<Connection> client,
                               const Route& route, Request&& arrived, std::stop_token stop) {
  const Request request = std::move(arrived);
  const auto running = server.handlers.enter();
  const ReplyFraming framing = ReplyFraming::of(request);
  std::optional<Stream> stream;
  if (route.reply_streaming) stream.emplace(server, *client.lock(), framing, stop);
  co_await microtask();  // from here on the caller is the loop, and earlier replies have been sent

  const Instant began = server.loop.update_time();
  Reply reply;
  try {
    Task<Reply> task = stream ? stream->run(route, request) : route.reply_later(request, stop);
    reply = co_await task;
  } catch (...) {
    reply = reply_to_current_exception();
  }
  const Duration took = server.loop.update_time() - began;

  const std::shared_ptr<Connection> connection = client.lock();
  const bool client_waits = connection && connection->has_handler();
  if (client_waits) connection->finish_handler(reply, framing);
  server.on_reply(route.id, client_waits ? reply.status : kClientGone, took);
}

void Connection::finish_handler(const Reply& reply, ReplyFraming framing) {
  react([&] {
    stop_ = std::stop_source{std::nostopstate};
    if (stream_ && stream_->has_written_head()) {
      // Only a close can tell the client that a reply has been cut short.
      move_to(stream_->framing_.keep_alive && *stream_->bytes_owed_ == 0 ? idle : finishing);
    } else {
      send(reply, framing);
    }
    if (std::exchange(stream_, nullptr) != nullptr) end_request();
    if (!backlog_.empty()) return yield();
    backlog_.shrink_to_fit();
  });
}

std::string Connection::take_body(std::size_t most_input) {
  std::string_view input = std::string_view{backlog_}.substr(0, most_input);
  const std::size_t offered = input.size();
  reader_->read(input);
  std::string piece = reader_->take_body();
  react([&] { backlog_.erase(0, offered - input.size()); });
  return piece;
}

// A client that has closed its side may only have finished asking, as netcat does. So it still
// gets its replies, unless one would take real work.
void Connection::stop_handler_if_client_left() {
  react([&] {
    if (state() != handling || !stops_at_half_close_) return;
    // While the socket is being read, a close comes to `on_end` by itself.
    if (socket_.is_reading() || !socket_.peer_has_closed()) return;
    stop_.request_stop();
    move_to(finishing);
  });
}

// Output

void Connection::send(const Reply& reply, ReplyFraming framing) {
  framing.keep_alive = framing.keep_alive && can_be_kept_alive();
  write_reply(socket_, reply, framing);
  move_to(framing.keep_alive ? idle : finishing);
}

void Connection::refuse(const Reply& reply) {
  send(reply, {.head_only = reader_->request().method == "HEAD"});
  server_.on_reply(server_.router.find(reader_->request()).id, reply.status, {});
  reader_->next();
}

// Slow clients

void Connection::time_out() {
  if (state() == lingering) return close();
  if (socket_.congested()) return check_reader_progress();
  // After a stall the client may have been on time, and the loop late to look.
  if (next_turn_.is_queued() || socket_.has_unread_input()) return;
  if (state() == idle) return close();
  react([&] {
    if (stream_) {
      stream_->has_timed_out_ = true;
      return;
    }
    refuse(or_error_reply([&]() -> Reply {
      if (state() == reading_head) throw head_timeout_error(server_.limits);
      throw body_timeout_error(server_.limits);
    }));
  });
}

void Connection::check_reader_progress() {
  const std::uint64_t acknowledged = socket_.bytes_acknowledged();
  const bool has_progressed = std::exchange(bytes_acknowledged_, acknowledged) != acknowledged;
  checks_without_progress_ = has_progressed ? 0 : checks_without_progress_ + 1;
  if (checks_without_progress_ == kProgressChecks) return close();
  move_to(state());
}

std::size_t Connection::unreserved_bytes() const {
  const std::size_t promised = stream_ ? std::max(stream_->reserved_, Stream::kPieceSize) : 0;
  return unsent_bytes() - std::min(unsent_bytes(), promised);
}

bool Connection::is_client_slow() const {
  if (has_handler()) return false;
  const Instant now = server_.loop.now();
  if (state() == reading_body && now - upload_began_ > kUploadTimeWhenFull) return true;
  const bool has_input_waiting = !backlog_.empty() || socket_.has_unread_input();
  if (has_input_waiting && takes_requests() && state() != writing) return false;

  const bool is_trickling = state() == reading_body && reader_->body_size() < kUploadUnderWay;
  if (now - (is_trickling ? upload_began_ : entry_->since) > kWaitWhenFull) return true;
  // It may have been silent since long before it was accepted, which the kernel knows.
  return socket_.bytes_written() == 0 && state() != reading_body &&
         time_since_last_data(socket_.descriptor()) > kWaitWhenFull;
}

void Connection::hang_up() {
  if (!takes_requests()) return;
  if (state() == idle && backlog_.empty() && !socket_.has_unread_input()) return close();
  react([&] { refuse(or_error_reply(shutdown_refusal)); });
}

}  // namespace looplab::http
