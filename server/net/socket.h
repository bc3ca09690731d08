#pragma once

#include <string_view>

#include "server/loop/loop.h"
#include "server/net/address.h"

namespace looplab {

// A TCP connection. Its owner hears from it only through callbacks of the loop, never from
// inside a call that the owner made, and never after `close`.
class Socket {
 public:
  class Owner {
   public:
    virtual void on_connected() {}
    virtual void on_bytes(std::string_view bytes) = 0;  // valid only during the call
    virtual void on_drained() {}                        // no longer congested
    virtual void on_end() = 0;                          // the peer has closed its side
    virtual void on_error(int uv_error) = 0;

   protected:
    ~Owner() = default;
  };

  // After a read of this size libuv reads again at once, up to 32 times, unless reading is paused.
  static constexpr unsigned kReadSize = 64 * 1024;

  Socket(Loop& loop, Owner& owner);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  // One of these opens it, and reading starts by itself. Both throw if they cannot begin.
  void accept_from(uv_stream_t* listener);
  void connect_to(const Address& address);

  void set_reading(bool reading);

  // Sends what the kernel will take, and keeps a copy of the rest.
  void write(std::string_view bytes);
  bool congested() const { return bytes_held_ > 0; }
  std::size_t bytes_held() const { return bytes_held_; }

  // Tells the peer that nothing more will come, once everything written has gone.
  void finish_writing();

  void close(Callback on_closed = {}) { tcp_.close(std::move(on_closed)); }
  bool is_open() const { return static_cast<bool>(tcp_); }

  // These ask the kernel, for what the loop has not been told yet.
  bool has_unread_input() const;
  bool peer_has_closed() const;
  int descriptor() const;

 private:
  struct Write;

  void start();
  bool poll_now(short events) const;
  void on_read(ssize_t count, const char* bytes);
  void on_written(std::size_t count, int status);

  Loop& loop_;
  Owner& owner_;
  Handle<uv_tcp_t> tcp_;
  std::size_t bytes_held_ = 0;
  bool reading_ = false;
};

// How long ago the kernel last received data on a TCP socket, to within a scheduler tick.
Duration time_since_last_data(int descriptor);

}  // namespace looplab
