#include "server/http/connection.h"

#include <fmt/format.h>

namespace looplab::http {
namespace {

constexpr Duration kPipelineSlice = 200us;
constexpr std::size_t kMaxBacklog = 16 * kKiB;
constexpr std::size_t kMaxGatheredOutput = 32 * kKiB;
constexpr Duration kHangUpCheckPeriod = 20ms;

Reply shutdown_reply() { return error_reply(503, "the server is shutting down; try another"); }

std::optional<Reply> refusal_of(const Request& request, const Route& route,
                                const Context& context) {
  std::optional<Reply> refusal = context.router.refusal(route, request);
  if (refusal || route.reply_now) return refusal;
  if (context.shutting_down) return shutdown_reply();
  const Limits& limits = context.limits;
  if (context.handlers_running + limits.spare_connections() >= limits.max_connections) {
    return error_reply(503, fmt::format("nearly all {} connections have a request running "
                                        "(--max-connections); try again shortly",
                                        limits.max_connections));
  }
  return route.refusal_if_full ? route.refusal_if_full() : std::nullopt;
}

Reply call_quick_handler(const Route& route, const Request& request) {
  try {
    return route.reply_now(request);
  } catch (...) {
    return reply_to_current_exception();
  }
}

}  // namespace

void Connection::accept(Context& context, uv_stream_t* listener) {
  const auto connection = std::make_shared<Connection>(context);
  connection->socket_.accept_from(listener);
  connection->reader_.request().socket = connection->socket_.descriptor();
  connection->place_ = context.connections.add(connection);
}

Connection::Connection(Context& context)
    : context_{context}, socket_{context.loop, *this}, reader_{context.limits, context.bodies} {}

// Input

void Connection::on_bytes(std::string_view bytes) {
  const bool more_is_coming = bytes.size() == Socket::kReadSize;
  if (backlog_.empty()) serve(bytes);
  if (state_ != State::closing) backlog_ += bytes;
  if (more_is_coming) give_way();
  wait_for_what_is_next();
}

void Connection::on_end() {
  client_finished_ = true;
  wait_for_what_is_next();
}

void Connection::serve_backlog() {
  std::string_view input = backlog_;
  serve(input);
  backlog_.erase(0, backlog_.size() - input.size());
  if (backlog_.empty()) backlog_.shrink_to_fit();
  wait_for_what_is_next();
}

// Answers the requests in `input` for as long as it can, and leaves the rest there.
void Connection::serve(std::string_view& input) {
  if (account_) context_.loop.switch_context(account_);
  const Instant slice_end = context_.loop.now() + kPipelineSlice;
  try {
    while (state_ == State::reading && !is_giving_way_ && !socket_.congested()) {
      const RequestReader::Event event = reader_.read(input);
      if (event == RequestReader::Event::need_more) break;
      if (event == RequestReader::Event::head) {
        admit_body();
        continue;
      }
      dispatch();
      if (!input.empty() && context_.loop.now() > slice_end) give_way();
    }
  } catch (const Error& error) {
    refuse(error_reply(error.status, error.what()));
  }
  flush();
}

void Connection::give_way() {
  if (std::exchange(is_giving_way_, true)) return;
  context_.giving_way.push([self = shared_from_this()] {
    self->is_giving_way_ = false;
    if (self->socket_.is_open()) self->serve_backlog();
  });
}

// Requests

void Connection::admit_body() {
  const Request& request = reader_.request();
  const Route& route = context_.router.find(request.path());
  account_ = std::make_shared<RequestContext>(RequestContext{route.path.c_str()});
  context_.loop.switch_context(account_);
  reader_.limit_body(route.max_body);

  const bool waits_for_go_ahead = !request.is_http_1_0 && request.headers.count("expect") > 0;
  if (waits_for_go_ahead && !request.headers.is("expect", "100-continue")) {
    throw Error{417, "the only expectation supported is 100-continue"};
  }
  // Refusing now costs the connection, so a small body that is already on its way is read first.
  if (!waits_for_go_ahead && reader_.expects_small_body()) return;
  if (const std::optional<Reply> refusal = refusal_of(request, route, context_)) {
    refuse(*refusal);
  } else if (waits_for_go_ahead) {
    context_.output += "HTTP/1.1 100 Continue\r\n\r\n";
  }
}

void Connection::dispatch() {
  Loop& loop = context_.loop;
  Request& request = reader_.request();
  const Route& route = context_.router.find(request.path());
  std::optional<Reply> reply = refusal_of(request, route, context_);

  if (reply || route.reply_now) {
    loop.switch_context(route.account);
    const Instant began = loop.now();
    if (!reply) reply = call_quick_handler(route, request);
    queue_reply(*reply, ReplyFraming::of(request));
    const Duration took = loop.update_time() - began;
    if (context_.on_reply) context_.on_reply(route.path.c_str(), reply->status, took);
  } else {
    flush();  // the handler may block, and earlier replies must not wait for it
    loop.switch_context(
        account_ ? account_ : std::make_shared<RequestContext>(RequestContext{route.path.c_str()}));
    state_ = State::handling;
    stop_ = {};
    run_handler(context_, weak_from_this(), route, std::move(request), stop_.get_token());
  }
  account_ = nullptr;
  reader_.next();
  context_.connections.start_waiting(place_, Wait::request);  // the next head gets its own time
}

// Static, because the connection may be gone by the time the handler ends.
Task<> Connection::run_handler(Context& context, std::weak_ptr<Connection> client,
                               const Route& route, Request request, std::stop_token stop) {
  ++context.handlers_running;
  const Instant began = context.loop.update_time();
  Reply reply;
  try {
    reply = co_await route.reply_later(request, stop);
  } catch (...) {
    reply = reply_to_current_exception();
  }
  --context.handlers_running;

  const std::shared_ptr<Connection> connection = client.lock();
  const bool client_waits = connection && connection->state_ == State::handling;
  if (client_waits) connection->finish_handler(reply, ReplyFraming::of(request));
  if (context.on_reply) {
    context.on_reply(route.path.c_str(), client_waits ? reply.status : kClientGone,
                     context.loop.update_time() - began);
  }
}

void Connection::finish_handler(const Reply& reply, ReplyFraming framing) {
  state_ = State::reading;
  stop_ = std::stop_source{std::nostopstate};
  queue_reply(reply, framing);
  flush();
  context_.loop.update_time();  // the handler may have blocked, and the next wait starts only now
  if (!backlog_.empty()) give_way();
  wait_for_what_is_next();
}

// Output

void Connection::queue_reply(const Reply& reply, ReplyFraming framing) {
  if (context_.shutting_down) framing.keep_alive = false;
  append_reply(context_.output, reply, framing);
  if (!framing.keep_alive || context_.output.size() > kMaxGatheredOutput) flush();
  if (framing.keep_alive) return;
  // Closing with input unread would reset the connection, and could destroy the reply.
  socket_.finish_writing();
  state_ = State::closing;
}

void Connection::flush() {
  // The buffer is shared, so it is out of the context even if the write throws.
  std::string output = std::exchange(context_.output, {});
  socket_.write(output);
  output.clear();
  if (output.capacity() <= 4 * kMaxGatheredOutput) context_.output = std::move(output);
}

void Connection::refuse(const Reply& reply) {
  queue_reply(reply, {.head_only = reader_.request().method == "HEAD"});
  if (context_.on_reply) {
    const Route& route = context_.router.find(reader_.request().path());
    context_.on_reply(route.path.c_str(), reply.status, {});
  }
  reader_.next();
  context_.connections.start_waiting(place_, Wait::client_to_close);
}

// Waiting and ending

// Every event ends here, where the state decides whether to read and which clock runs.
void Connection::wait_for_what_is_next() {
  if (state_ == State::closing) std::exchange(backlog_, {});
  const bool owes_client = socket_.congested() || !backlog_.empty();
  if (client_finished_ && (state_ == State::handling || !owes_client)) return close();

  // Backpressure: a client that sends faster than it is served fills its own socket.
  const bool backlog_full = backlog_.size() >= kMaxBacklog;
  socket_.set_reading(!backlog_full && !is_giving_way_ && !client_finished_);
  watch_for_hang_up(backlog_full && state_ == State::handling);

  const Wait wait = state_ == State::handling  ? Wait::handler
                    : socket_.congested()      ? Wait::client_to_read
                    : state_ == State::closing ? Wait::client_to_close
                    : reader_.in_body()        ? Wait::body
                    : reader_.in_head()        ? Wait::head
                                               : Wait::request;
  // Only a body buys more time by trickling in.
  if (wait != place_->wait || wait == Wait::body) context_.connections.start_waiting(place_, wait);
}

// libuv reports a disconnect only while reading, and a job must stop when its client leaves.
void Connection::watch_for_hang_up(bool watch) {
  if (watch && !hang_up_watch_) {
    hang_up_watch_ = context_.loop.set_interval(kHangUpCheckPeriod, [this] {
      if (socket_.peer_has_closed()) close();
    });
  } else if (!watch && hang_up_watch_) {
    context_.loop.clear_timer(*hang_up_watch_);
    hang_up_watch_.reset();
  }
}

void Connection::time_out() {
  const Wait wait = place_->wait;
  if (wait == Wait::client_to_read || wait == Wait::client_to_close) return close();
  // After a stall the client may have been on time, and the loop late to look.
  if (is_giving_way_ || socket_.has_unread_input()) return;
  if (wait == Wait::request) return close();

  const Limits& limits = context_.limits;
  const std::string message =
      wait == Wait::head
          ? fmt::format("the request head was not complete within {:g} s (--head-timeout)",
                        to_seconds(limits.head_timeout))
          : fmt::format("the body was silent for {:g} s (--body-timeout)",
                        to_seconds(limits.body_timeout));
  refuse(error_reply(408, message));
}

void Connection::hang_up() {
  if (state_ == State::closing) return;
  const bool is_idle = place_->wait == Wait::request && backlog_.empty();
  if (is_idle && !socket_.has_unread_input()) return close();
  refuse(shutdown_reply());
  wait_for_what_is_next();
}

void Connection::close() {
  if (!socket_.is_open()) return;
  state_ = State::closing;
  watch_for_hang_up(false);
  // Callers further up the stack still use this object, so it lives until the close phase.
  socket_.close([keep_alive = shared_from_this()] {});
  context_.connections.remove(place_);
  reader_.next();
  stop_.request_stop();
}

}  // namespace looplab::http
