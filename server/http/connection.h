#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "server/http/request_reader.h"
#include "server/http/server_state.h"
#include "server/net/socket.h"

namespace looplab::http {

// One client: reads its requests and answers them one at a time, in order.
//
// Whatever happens to it is an event, passed to `react`, and events never nest: each comes straight
// from the loop. A handler is started from the loop too, so even one that ends at once cannot call
// back into an event. Nothing is freed before the loop's close phase.
class Connection final : Socket::Owner, public std::enable_shared_from_this<Connection> {
 public:
  // A reader times out when this many checks in a row find that it has taken nothing.
  static constexpr int kProgressChecks = 4;

  // The connection table owns the new connection. If this throws, the client was not accepted.
  static void accept(ServerState& server, uv_stream_t* listener);
  explicit Connection(ServerState& server);

  void close() noexcept;
  void time_out();  // it has been in its state for as long as that allows
  void stop_handler() { stop_.request_stop(); }
  void stop_handler_if_client_left();
  void hang_up();  // for shutdown, once no handler is running

  // Whether the client has kept a full server waiting for so long that it may be evicted.
  bool is_client_slow() const;
  std::size_t unsent_bytes() const { return socket_.bytes_held(); }
  std::size_t unreserved_bytes() const;  // those that no stream was promised room for

 private:
  friend Stream;
  using State = ConnectionState;

  void on_bytes(std::string_view bytes) override;
  void on_drained() override { serve_backlog(); }
  void on_end() override;
  void on_error(int uv_error) override;

  void react(const auto& event) noexcept;
  void act(const Callback& event) noexcept;  // `react`, for a stream
  void borrow_reader();
  State next_state() const;
  State state() const { return entry_->state; }
  void move_to(State state) { server_.connections.move(entry_, state); }
  bool takes_requests() const;
  bool has_handler() const;
  bool can_be_kept_alive() const;

  void serve(std::string_view& input);
  void serve_backlog();
  void yield();
  void admit_body();
  void dispatch();
  void end_request();
  void start_handler(const Route& route);
  static Task<> run_handler(ServerState& server, std::weak_ptr<Connection> client,
                            const Route& route, Request&& arrived, std::stop_token stop);
  void finish_handler(const Reply& reply, ReplyFraming framing);
  std::string take_body(std::size_t most_input);  // from the backlog, for a stream

  void send(const Reply& reply, ReplyFraming framing);
  void refuse(const Reply& reply);  // answers whatever is being received, then closes
  void check_reader_progress();

  ServerState& server_;
  Socket socket_;
  std::unique_ptr<RequestReader> reader_;  // in every event, and between them unless it is idle
  ConnectionTable::Iterator entry_;
  std::string backlog_;            // input that came while the connection was not ready for it
  CallbackQueue::Node next_turn_;  // queued while it has yielded to other connections
  std::shared_ptr<RequestContext> context_;  // of the request being received, or streamed
  Instant upload_began_;

  // While handling
  std::stop_source stop_{std::nostopstate};
  Stream* stream_ = nullptr;          // in the handler's frame
  CallbackQueue::Node closing_turn_;  // queued once a stream's socket has failed
  bool stops_at_half_close_ = false;

  // While the client has a reply to take
  int checks_without_progress_ = 0;
  std::uint64_t bytes_acknowledged_ = 0;
};

}  // namespace looplab::http
