#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

// Processes, as /proc shows them. They may end at any moment, and other users' keep their
// descriptors to themselves, so whatever cannot be read counts as empty.

namespace looplab::threads {

using Pids = std::set<pid_t>;

std::filesystem::path directory_of(pid_t process);
std::string read_proc_file(const std::filesystem::path& path);

bool is_running(pid_t process);      // and not a zombie
std::string name_of(pid_t process);  // such as "node"
std::vector<pid_t> threads_of(pid_t process);
Pids with_descendants(Pids processes);

// What each descriptor is open on: a path, or the likes of "socket:[INODE]".
std::map<int, std::string> descriptors_of(pid_t process);

Pids processes_listening_on(std::uint16_t port);
bool listens_on_a_port(pid_t process);  // itself, unlike a worker that is handed its connections

// Learns how a process ends, though it is another's child.
class ExitWatch {
 public:
  explicit ExitWatch(pid_t process);
  ~ExitWatch();
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;

  // As a shell gives it, or 0. Once its parent has reaped it, only Linux 6.15 and later tell.
  int exit_status() const;

 private:
  const pid_t process_;
  const int descriptor_;
};

// How long the CPU quotas of its cgroups have held it back so far. /proc and /sys are looked for
// under `root`.
double throttled_ms(pid_t process, const std::filesystem::path& root = "/");

}  // namespace looplab::threads
