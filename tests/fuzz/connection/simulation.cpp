#include "tests/fuzz/connection/simulation.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

namespace looplab::fuzz {
namespace {

std::atomic<std::int64_t> now_ns = 1'000'000'000;
thread_local bool moves_clock = false;  // the watchdog's readings must not change a run
std::size_t allowances[65536];
std::uint64_t current_seed = 0;

ssize_t write_within_allowance(int descriptor, const void* bytes, std::size_t size) {
  if (descriptor == STDERR_FILENO) return static_cast<ssize_t>(size);  // the server's log
  sockaddr_in peer{};
  socklen_t peer_size = sizeof peer;
  if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &peer_size) != 0) {
    return syscall(SYS_write, descriptor, bytes, size);
  }
  std::size_t& allowance = write_allowance(ntohs(peer.sin_port));
  if (allowance == 0) {
    errno = EAGAIN;
    return -1;
  }
  const ssize_t written = syscall(SYS_write, descriptor, bytes, std::min(size, allowance));
  if (written > 0) allowance -= written;
  return written;
}

void name_seed(int /*signal*/) { std::fprintf(stderr, "That was seed %lu\n", current_seed); }

}  // namespace

void advance_clock(Duration time) { now_ns += time.count(); }

std::size_t& write_allowance(std::uint16_t port) { return allowances[port]; }

void require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "Expected that {}\n", what);
  std::abort();
}

Random::Random(std::uint64_t seed) : engine_{seed} {
  current_seed = seed;
  moves_clock = true;
  advance_clock(1s - Duration{now_ns} % 1s);  // so that a seed runs alike alone and after others
  std::signal(SIGABRT, name_seed);
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace looplab::fuzz

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* __asan_default_options() { return "abort_on_error=1"; }
const char* __ubsan_default_options() { return "abort_on_error=1"; }

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE) {
    return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  }
  const std::int64_t now = looplab::fuzz::now_ns += looplab::fuzz::moves_clock ? 1000 : 0;
  *time = {now / 1'000'000'000, now % 1'000'000'000};
  return 0;
}

// The only option that the server reads is TCP_INFO, whose times are the real clock's.
int getsockopt(int /*socket*/, int /*level*/, int /*name*/, void* value, socklen_t* size) noexcept {
  std::memset(value, 0, *size);
  return 0;
}

ssize_t write(int descriptor, const void* bytes, std::size_t size) {
  return looplab::fuzz::write_within_allowance(descriptor, bytes, size);
}

ssize_t writev(int descriptor, const iovec* parts, int /*count*/) {
  return write(descriptor, parts->iov_base, parts->iov_len);
}

ssize_t send(int descriptor, const void* bytes, std::size_t size, int /*flags*/) {
  return write(descriptor, bytes, size);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
