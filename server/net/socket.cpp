#include "server/net/socket.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <string>

namespace looplab {

struct Socket::Write {
  uv_write_t request;  // first, so that the callback can find the bytes
  std::string bytes;
  std::shared_ptr<RequestContext> context;  // which pays for freeing them
};

Socket::Cork::~Cork() {
  flush();
  socket_.cork_ = nullptr;
}

void Socket::Cork::flush() { socket_.send({bytes_, std::exchange(size_, 0)}); }

Socket::Socket(Loop& loop, Owner& owner)
    : loop_{loop}, owner_{owner}, tcp_{loop.uv(), this, uv_tcp_init} {}

void Socket::accept_from(uv_stream_t* listener) {
  check_uv(uv_accept(listener, tcp_.stream()), "cannot accept a connection");
  start();
}

void Socket::connect_to(const Address& address) {
  const auto on_connect = [](uv_connect_t* raw, int status) {
    const std::unique_ptr<uv_connect_t> request{raw};
    auto* self = owner_of<Socket>(request->handle);
    if (!self) return;
    self->loop_.enter(Phase::poll, nullptr, [&] {
      if (status < 0) return self->owner_.on_error(status);
      self->start();
      self->owner_.on_connected();
    });
  };
  auto request = std::make_unique<uv_connect_t>();
  check_uv(uv_tcp_connect(request.get(), tcp_.get(), address.get(), on_connect), "cannot connect");
  std::ignore = request.release();
}

void Socket::start() {
  uv_fileno(tcp_.base(), &descriptor_);
  uv_tcp_nodelay(tcp_.get(), 1);
  set_reading(true);
}

void Socket::set_reading(bool reading) {
  if (!tcp_ || input_ended_ || std::exchange(reading_, reading) == reading) return;
  if (!reading) {
    uv_read_stop(tcp_.stream());
    return;
  }
  const auto offer_buffer = [](uv_handle_t* handle, std::size_t, uv_buf_t* buffer) {
    Socket& self = *owner_of<Socket>(handle);
    *buffer = {self.loop_.read_buffer, self.dates_arrivals_ ? self.report_arrival() : kReadSize};
  };
  uv_read_start(tcp_.stream(), offer_buffer,
                [](uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
                  owner_of<Socket>(stream)->on_read(count, buffer->base);
                });
}

void Socket::date_arrivals() {
  const int on = 1;
  dates_arrivals_ = setsockopt(descriptor(), SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on) == 0;
}

// libuv's read drops the kernel's date, so this peeks first, and says how many bytes it dated.
std::size_t Socket::report_arrival() {
  iovec bytes{loop_.read_buffer, kReadSize};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(timespec))];
  msghdr message{
      .msg_iov = &bytes, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  int waiting = 0;  // with no bytes, a peek would use up the error that the read must report
  ioctl(descriptor(), SIOCINQ, &waiting);
  const ssize_t count = waiting > 0 ? recvmsg(descriptor(), &message, MSG_PEEK) : 0;
  if (count <= 0 || message.msg_controllen == 0) return kReadSize;

  timespec date{};
  std::memcpy(&date, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof date);
  const Duration age =
      std::chrono::system_clock::now().time_since_epoch() - (date.tv_sec * 1s + date.tv_nsec * 1ns);
  owner_.on_arrival(Clock::now() - std::max<Duration>(age, 0ns));
  return count;
}

void Socket::on_read(ssize_t count, const char* bytes) {
  if (count == 0) return;
  loop_.enter(Phase::poll, nullptr, [&] {
    if (count > 0) {
      owner_.on_bytes({bytes, static_cast<std::size_t>(count)});
    } else if (count == UV_EOF) {
      input_ended_ = true;
      reading_ = false;
      owner_.on_end();
    } else {
      owner_.on_error(static_cast<int>(count));
    }
  });
}

void Socket::write_without_copy(std::string bytes) noexcept {
  if (cork_) cork_->flush();
  send(bytes, &bytes);
}

void Socket::send_after_cork(std::string_view bytes) noexcept {
  if (cork_) cork_->flush();
  send(bytes);
}

// What the kernel does not take is moved out of `owner`, or copied if there is none.
void Socket::send(std::string_view bytes, std::string* owner) noexcept {
  if (!tcp_ || bytes.empty() || write_failure_.is_queued()) return;
  bytes_written_ += bytes.size();
  // What uv_try_write does, without write()'s detour through the file layer. An error here comes
  // up again in the queued write, which reports it through its callback.
  const ssize_t result =
      congested() ? 0 : ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  const std::size_t sent = std::max<ssize_t>(result, 0);
  if (sent == bytes.size()) return;
  try {
    if (owner) return queue_write(std::move(*owner), sent);
    queue_write(std::string{bytes.substr(sent)}, 0);
  } catch (const std::exception&) {
    loop_.set_immediate(write_failure_, [this] { owner_.on_error(UV_ENOMEM); });
  }
}

void Socket::queue_write(std::string bytes, std::size_t already_sent) {
  const auto on_write = [](uv_write_t* request, int status) {
    std::unique_ptr<Write> write{reinterpret_cast<Write*>(request)};
    auto* self = owner_of<Socket>(request->handle);
    Loop::current().enter(Phase::pending, write->context, [&] {
      const std::size_t count = std::exchange(write, nullptr)->bytes.size();
      if (self) self->on_written(count, status);
    });
  };
  auto write = std::make_unique<Write>();
  write->bytes = std::move(bytes);
  write->context = loop_.context();
  const uv_buf_t buffer{write->bytes.data() + already_sent, write->bytes.size() - already_sent};
  check_uv(uv_write(&write->request, tcp_.stream(), &buffer, 1, on_write), "cannot write");
  bytes_held_ += write.release()->bytes.size();
}

void Socket::on_written(std::size_t count, int status) {
  bytes_held_ -= count;
  if (status < 0) {
    owner_.on_error(status);
  } else if (!congested()) {
    owner_.on_drained();
  }
}

void Socket::keep_little_in_kernel() {
  const int most_unsent = kReadSize;
  setsockopt(descriptor(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &most_unsent, sizeof most_unsent);
}

void Socket::finish_writing() { shutdown(descriptor(), SHUT_WR); }

void Socket::close(Callback on_closed) {
  write_failure_.cancel();
  descriptor_ = -1;
  tcp_.close(std::move(on_closed));
}

// The kernel holds megabytes, so a slow reader's progress shows there long before a write ends.
std::uint64_t Socket::bytes_acknowledged() const {
  int in_kernel = 0;
  ioctl(descriptor(), SIOCOUTQ, &in_kernel);
  return bytes_written_ - uv_stream_get_write_queue_size(tcp_.stream()) - in_kernel;
}

bool Socket::has_unread_input() const { return poll_now(POLLIN); }

bool Socket::peer_has_closed() const { return poll_now(POLLRDHUP); }

bool Socket::poll_now(short events) const {
  pollfd query{.fd = descriptor(), .events = events};
  return poll(&query, 1, 0) > 0;
}

Duration time_since_last_data(int descriptor) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
  return std::chrono::milliseconds{info.tcpi_last_data_recv};
}

}  // namespace looplab
