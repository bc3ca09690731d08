#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "server/http/context.h"
#include "server/http/request_reader.h"
#include "server/net/socket.h"

namespace looplab::http {

// One client: reads its requests and answers them one at a time, in order.
class Connection final : Socket::Owner, public std::enable_shared_from_this<Connection> {
 public:
  // The connection table owns the new connection until it has closed.
  static void accept(Context& context, uv_stream_t* listener);
  explicit Connection(Context& context);

  void close();
  void time_out();
  void stop_handler() { stop_.request_stop(); }
  void hang_up();  // for shutdown, once no handler is running

  std::size_t unsent_bytes() const { return socket_.bytes_held(); }

 private:
  //  reading <--> handling    a request goes to a handler, and its reply is written
  //     |            |
  //     +-> closing <+        a reply ends the connection, or the client has gone
  enum class State {
    reading,
    handling,
    closing,  // the last reply is out; input is discarded until the client closes too
  };

  void on_bytes(std::string_view bytes) override;
  void on_drained() override { serve_backlog(); }
  void on_end() override;
  void on_error(int /*uv_error*/) override { close(); }

  void serve(std::string_view& input);
  void serve_backlog();
  void give_way();
  void admit_body();
  void dispatch();
  static Task<> run_handler(Context& context, std::weak_ptr<Connection> client, const Route& route,
                            Request request, std::stop_token stop);
  void finish_handler(const Reply& reply, ReplyFraming framing);

  void queue_reply(const Reply& reply, ReplyFraming framing);
  void flush();
  void refuse(const Reply& reply);  // answers whatever is being sent, then closes
  void wait_for_what_is_next();
  void watch_for_hang_up(bool watch);

  Context& context_;
  Socket socket_;
  RequestReader reader_;
  ConnectionTable::Place place_;
  State state_ = State::reading;
  bool is_giving_way_ = false;  // there is more to read or serve, but others get a turn first
  bool client_finished_ = false;
  std::string backlog_;  // input that came while the connection was not ready for it
  std::shared_ptr<RequestContext> account_;  // of the request whose body is arriving
  std::stop_source stop_{std::nostopstate};
  std::optional<TimerId> hang_up_watch_;
};

}  // namespace looplab::http
