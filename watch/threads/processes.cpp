#include "watch/threads/processes.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <sstream>

#include "common/child_process.h"
#include "common/text.h"
#include "common/usable_cores.h"
#include "watch/threads/sockets.h"

namespace looplab::threads {
namespace {

namespace fs = std::filesystem;

std::vector<int> numbered_entries(const fs::path& directory) {
  std::vector<int> numbers;
  std::error_code error;
  for (fs::directory_iterator entry{directory, error}; entry != fs::directory_iterator{};
       entry.increment(error)) {
    if (const auto number = parse_integer(entry->path().filename().native(), 0, INT_MAX))
      numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

// The sockets that listen on a TCP port, or on any, as a descriptor's link names them.
std::set<std::string> listeners_seen_by(pid_t process, std::optional<std::uint16_t> port) {
  std::set<std::string> listeners;
  for (const auto& [inode, socket] : server_sockets(process)) {
    if (socket.is_listening && socket.port != 0 && socket.port == port.value_or(socket.port))
      listeners.insert(fmt::format("socket:[{}]", inode));
  }
  return listeners;
}

bool holds_any(pid_t process, const std::set<std::string>& sockets) {
  return std::ranges::any_of(descriptors_of(process),
                             [&](const auto& each) { return sockets.contains(each.second); });
}

}  // namespace

fs::path directory_of(pid_t process) { return fmt::format("/proc/{}", process); }

// Not through a stream, which throws if the process ends between the open and the read.
std::string read_proc_file(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  std::string text;
  char bytes[4096];
  for (ssize_t count = 0; (count = read(file, bytes, sizeof bytes)) > 0;) text.append(bytes, count);
  close(file);
  return text;
}

bool is_running(pid_t process) {
  const std::string status = read_proc_file(directory_of(process) / "status");
  return !status.empty() && status.find("\nState:\tZ") == std::string::npos;
}

std::string name_of(pid_t process) {
  std::error_code unreadable;
  return fs::read_symlink(directory_of(process) / "exe", unreadable).filename();
}

std::vector<pid_t> threads_of(pid_t process) {
  return numbered_entries(directory_of(process) / "task");
}

Pids with_descendants(Pids processes) {
  std::vector<pid_t> unvisited{processes.begin(), processes.end()};
  while (!unvisited.empty()) {
    const pid_t parent = unvisited.back();
    unvisited.pop_back();
    for (const pid_t thread : threads_of(parent)) {
      std::istringstream children{
          read_proc_file(directory_of(parent) / fmt::format("task/{}/children", thread))};
      for (pid_t child = 0; children >> child;) {
        if (processes.insert(child).second) unvisited.push_back(child);
      }
    }
  }
  return processes;
}

std::map<int, std::string> descriptors_of(pid_t process) {
  const fs::path directory = directory_of(process) / "fd";
  std::map<int, std::string> descriptors;
  std::error_code was_closed;
  for (const int number : numbered_entries(directory))
    descriptors[number] = fs::read_symlink(directory / std::to_string(number), was_closed);
  return descriptors;
}

Pids processes_listening_on(std::uint16_t port) {
  const std::set<std::string> listeners = listeners_seen_by(getpid(), port);
  Pids processes;
  for (const pid_t process : numbered_entries("/proc")) {
    if (holds_any(process, listeners)) processes.insert(process);
  }
  return processes;
}

bool listens_on_a_port(pid_t process) {
  return holds_any(process, listeners_seen_by(process, std::nullopt));
}

ExitWatch::ExitWatch(pid_t process)
    : process_{process}, descriptor_{static_cast<int>(syscall(SYS_pidfd_open, process, 0))} {}

ExitWatch::~ExitWatch() { close(descriptor_); }

int ExitWatch::exit_status() const {
  const std::string zombie = read_proc_file(directory_of(process_) / "stat");
  int status = zombie.empty() ? 0 : std::atoi(&zombie[zombie.rfind(' ')]);
  constexpr std::uint64_t kWantsExit = 8;
  struct {  // pidfd_info, which older headers lack
    std::uint64_t mask = kWantsExit, cgroup = 0;
    std::uint32_t ids[11] = {};
    std::int32_t status = 0;
  } info;
  if (ioctl(descriptor_, _IOWR(0xFF, 11, decltype(info)), &info) == 0 &&
      (info.mask & kWantsExit) != 0)
    status = info.status;
  return shell_status(status);
}

double throttled_ms(pid_t process, const fs::path& root) {
  double total_ms = 0;
  for (const fs::path& group : cgroups_of(std::to_string(process), root)) {
    std::istringstream figures{read_proc_file(group / "cpu.stat")};
    std::string name;
    for (double value = 0; figures >> name >> value;) {
      if (name == "throttled_usec") total_ms += value / 1e3;  // cgroup version 2
      if (name == "throttled_time") total_ms += value / 1e6;  // version 1, in nanoseconds
    }
  }
  return total_ms;
}

}  // namespace looplab::threads
