#pragma once

#include <cstdint>
#include <cstring>
#include <string>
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
    // Just before `on_bytes`, after `date_arrivals`: when the kernel had the last of those bytes.
    virtual void on_arrival(Instant /*at*/) {}
    virtual void on_bytes(std::string_view bytes) = 0;  // valid only during the call
    virtual void on_drained() {}                        // no longer congested
    virtual void on_end() = 0;                          // the peer has closed its side
    virtual void on_error(int uv_error) = 0;

   protected:
    ~Owner() = default;
  };

  // While one exists, the socket's writes gather in it and go out in as few packets as they can.
  // It lives on the stack and sends what it holds as it ends, so no bytes can be left behind.
  class Cork {
   public:
    explicit Cork(Socket& socket) : socket_{socket} { socket_.cork_ = this; }
    ~Cork();
    Cork(const Cork&) = delete;
    Cork& operator=(const Cork&) = delete;

   private:
    friend Socket;

    void flush();

    Socket& socket_;
    std::size_t size_ = 0;
    char bytes_[32 * 1024];
  };

  // After a read of this size libuv reads again at once, up to 32 times, unless reading is paused.
  static constexpr unsigned kReadSize = sizeof Loop::read_buffer;

  Socket(Loop& loop, Owner& owner);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  // One of these opens it, and reading starts by itself. Both throw if they cannot begin.
  void accept_from(uv_stream_t* listener);
  void connect_to(const Address& address);

  void date_arrivals();  // which costs a system call for each read
  void set_reading(bool reading);
  bool is_reading() const { return reading_; }
  bool has_input_ended() const { return input_ended_; }  // `on_end` has been called

  // Sends what the kernel will take, and keeps a copy of the rest. A failure, even for lack of
  // memory, comes to `on_error`.
  void write(std::string_view bytes) noexcept {
    if (bytes.empty()) return;
    if (!cork_ || bytes.size() > sizeof cork_->bytes_ - cork_->size_) return send_after_cork(bytes);
    std::memcpy(cork_->bytes_ + cork_->size_, bytes.data(), bytes.size());
    cork_->size_ += bytes.size();
  }
  void write_without_copy(std::string bytes) noexcept;
  bool congested() const { return bytes_held_ > 0 || write_failure_.is_queued(); }
  std::uint64_t bytes_written() const { return bytes_written_; }  // since the start
  std::size_t bytes_held() const { return bytes_held_; }

  // Left alone, the kernel would take megabytes for a slow reader, and hide the backpressure.
  void keep_little_in_kernel();

  // Tells the peer that nothing more will come. The socket must not be congested.
  void finish_writing();

  void close(Callback on_closed = {});
  int descriptor() const { return descriptor_; }  // from when it is connected until it is closed
  bool is_open() const { return static_cast<bool>(tcp_); }

  // These ask the kernel, for what the loop has not been told yet.
  bool has_unread_input() const;
  bool peer_has_closed() const;
  std::uint64_t bytes_acknowledged() const;  // by the peer, since the start

 private:
  struct Write;

  void start();
  void send_after_cork(std::string_view bytes) noexcept;
  void send(std::string_view bytes, std::string* owner = nullptr) noexcept;
  void queue_write(std::string bytes, std::size_t already_sent);
  bool poll_now(short events) const;
  std::size_t report_arrival();
  void on_read(ssize_t count, const char* bytes);
  void on_written(std::size_t count, int status);

  Loop& loop_;
  Owner& owner_;
  Handle<uv_tcp_t> tcp_;
  Cork* cork_ = nullptr;
  CallbackQueue::Node write_failure_;
  std::uint64_t bytes_written_ = 0;
  std::size_t bytes_held_ = 0;
  int descriptor_ = -1;
  bool reading_ = false;
  bool input_ended_ = false;
  bool dates_arrivals_ = false;
};

// How long ago the kernel last received data on a TCP socket, to within a scheduler tick.
Duration time_since_last_data(int descriptor);

}  // namespace looplab
