#include "watch/threads/thread_reader.h"

#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "watch/threads/processes.h"

namespace looplab::threads {
namespace {

// Newer architectures have only the general form of each call.
#ifdef SYS_poll
constexpr long kEpollWaits[] = {SYS_epoll_pwait, SYS_epoll_pwait2, SYS_epoll_wait};
constexpr long kPolls[] = {SYS_ppoll, SYS_pselect6, SYS_poll, SYS_select};
constexpr long kChildWaits[] = {SYS_wait4, SYS_waitid, SYS_clone, SYS_clone3, SYS_vfork};
#else
constexpr long kEpollWaits[] = {SYS_epoll_pwait, SYS_epoll_pwait2};
constexpr long kPolls[] = {SYS_ppoll, SYS_pselect6};
constexpr long kChildWaits[] = {SYS_wait4, SYS_waitid, SYS_clone, SYS_clone3};
#endif
constexpr long kSleeps[] = {SYS_nanosleep, SYS_clock_nanosleep};
constexpr long kLocks[] = {SYS_futex, SYS_flock, SYS_fcntl, SYS_semtimedop};
constexpr long kOnDescriptors[] = {SYS_read,     SYS_write,   SYS_readv,   SYS_writev,
                                   SYS_recvfrom, SYS_sendto,  SYS_recvmsg, SYS_sendmsg,
                                   SYS_connect,  SYS_accept4, SYS_accept};

bool is_among(const auto& calls, long number) { return std::ranges::count(calls, number) > 0; }

// In /proc/PID/status.
const char* value_of(const std::string& status, std::string_view field) {
  const std::size_t at = status.find(field);
  return at == std::string::npos ? "" : &status[at + field.size()];
}

}  // namespace

ThreadReader::ThreadReader(pid_t process, pid_t thread)
    : directory_{directory_of(process) / fmt::format("task/{}", thread)}, last_{read()} {}

ThreadReader::Reading ThreadReader::read() const {
  const std::string status = read_proc_file(directory_ / "status");
  Reading reading{Clock::now(), *value_of(status, "\nState:\t"),
                  std::strtoull(value_of(status, "\nvoluntary_ctxt_switches:"), nullptr, 10)};
  double running_ns = 0;
  double runnable_ns = 0;
  std::sscanf(read_proc_file(directory_ / "schedstat").c_str(), "%lf %lf", &running_ns,
              &runnable_ns);
  reading.running_ms = running_ns / 1e6;
  reading.runnable_ms = runnable_ns / 1e6;
  return reading;
}

std::optional<ThreadReader::SystemCall> ThreadReader::system_call() const {
  SystemCall call;
  const std::string text = read_proc_file(directory_ / "syscall");
  if (std::sscanf(text.c_str(), "%ld %lx", &call.number, &call.first_argument) < 2) return {};
  return call;
}

std::optional<int> ThreadReader::polled_descriptor() const {
  if (const std::optional<SystemCall> call = system_call()) {
    if (!is_among(kEpollWaits, call->number)) return std::nullopt;
    return static_cast<int>(call->first_argument);
  }
  const std::string function = read_proc_file(directory_ / "wchan");
  if (function == "ep_poll" || function.find("epoll") != std::string::npos)
    return kUnknownDescriptor;
  return std::nullopt;
}

TimeSpent ThreadReader::look(int loops_epoll, bool is_neglecting_input) {
  const Reading before = std::exchange(last_, read());
  const double elapsed_ms = to_ms(last_.at - before.at);
  TimeSpent spent;
  if (last_.state == 'R') {
    // Its wait for a core is counted only once it gets one. But if it never slept, that wait is
    // whatever time it did not run.
    const double ran_ms = last_.running_ms - before.running_ms;
    const double waited_ms = last_.sleeps == before.sleeps ? std::max(elapsed_ms - ran_ms, 0.0)
                                                           : last_.runnable_ms - before.runnable_ms;
    const double share_waited = waited_ms > 0 ? waited_ms / (waited_ms + ran_ms) : 0;
    spent[Activity::runnable] = elapsed_ms * share_waited;
    spent[Activity::computing] = elapsed_ms * (1 - share_waited);
  } else if (last_.state == 'T' || last_.state == 't') {
    spent[Activity::stopped] = elapsed_ms;
  } else if (last_.state == 'S' || last_.state == 'D') {
    if (const auto activity = sleeping_activity(loops_epoll, is_neglecting_input))
      spent[*activity] = elapsed_ms;
  }
  return spent;
}

// Nothing if it has woken since its state was read.
std::optional<Activity> ThreadReader::sleeping_activity(int loops_epoll,
                                                        bool is_neglecting_input) const {
  if (const std::optional<int> epoll = polled_descriptor()) {
    if (*epoll == kUnknownDescriptor)
      return is_neglecting_input ? Activity::other_call : Activity::turning;
    if (*epoll == loops_epoll) return Activity::turning;
    return read_proc_file(directory_ / "children").empty() ? Activity::socket_or_pipe
                                                           : Activity::child;
  }
  if (const std::optional<SystemCall> call = system_call()) {
    if (is_among(kEpollWaits, call->number)) return std::nullopt;
    return activity_in(*call);
  }
  const std::string function = read_proc_file(directory_ / "wchan");
  if (function.empty() || function == "0") return std::nullopt;
  return Activity::other_call;
}

Activity ThreadReader::activity_in(const SystemCall& call) const {
  if (is_among(kSleeps, call.number)) return Activity::sleep;
  if (is_among(kLocks, call.number)) return Activity::lock;
  if (is_among(kChildWaits, call.number)) return Activity::child;
  if (is_among(kPolls, call.number))  // of no descriptors, it is how some runtimes sleep
    return call.first_argument == 0 ? Activity::sleep : Activity::socket_or_pipe;
  if (!is_among(kOnDescriptors, call.number))
    return last_.state == 'D' ? Activity::file : Activity::other_call;
  std::error_code was_closed;
  const std::string target = std::filesystem::read_symlink(
      directory_ / fmt::format("fd/{}", call.first_argument), was_closed);
  if (target.starts_with("socket:")) return Activity::socket;
  if (target.starts_with("pipe:")) return Activity::pipe;
  return target.starts_with('/') ? Activity::file : Activity::other_call;
}

void separate_throttling(TimeSpent& spent, double throttled_ms) {
  spent[Activity::throttled] = std::clamp(throttled_ms, 0.0, spent[Activity::runnable]);
  spent[Activity::runnable] -= spent[Activity::throttled];
}

}  // namespace looplab::threads
