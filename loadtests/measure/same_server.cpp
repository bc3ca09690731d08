#include "loadtests/measure/same_server.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "common/text.h"

namespace looplab::loadtests {
namespace {

namespace fs = std::filesystem;

// As a process's descriptors name them: "socket:[INODE]".
std::set<std::string> sockets_listening_on(std::uint16_t port) {
  constexpr std::string_view kListening = "0A";
  std::set<std::string> sockets;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file{table};
    for (std::string line; std::getline(file, line);) {
      std::vector<std::string_view> fields = split(line, ' ');
      std::erase(fields, "");
      if (fields.size() > 9 && fields[3] == kListening &&
          fields[1].ends_with(fmt::format(":{:04X}", port))) {
        sockets.insert(fmt::format("socket:[{}]", fields[9]));
      }
    }
  }
  return sockets;
}

}  // namespace

// Processes come and go meanwhile, so errors are passed over.
std::set<fs::path> processes_listening_on(std::uint16_t port) {
  const std::set<std::string> sockets = sockets_listening_on(port);
  std::set<fs::path> processes;
  std::error_code error;
  for (const fs::directory_entry& process : fs::directory_iterator{"/proc", error}) {
    for (fs::directory_iterator each{process.path() / "fd", error};
         each != fs::directory_iterator{}; each.increment(error)) {
      if (sockets.contains(fs::read_symlink(*each, error))) processes.insert(process);
    }
  }
  return processes;
}

bool are_different_servers(const Target& one, const Target& other) {
  if (one.origin() == other.origin()) return false;
  if (!one.address.is_loopback() || !other.address.is_loopback()) {
    return one.address.host() != other.address.host();
  }
  const std::set<fs::path> first = processes_listening_on(one.port);
  const std::set<fs::path> second = processes_listening_on(other.port);
  return !first.empty() && !second.empty() &&
         std::ranges::find_first_of(first, second) == first.end();
}

}  // namespace looplab::loadtests
