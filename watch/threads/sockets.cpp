#include "watch/threads/sockets.h"

#include <fmt/format.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "watch/threads/processes.h"

namespace looplab::threads {
namespace {

void for_each_line(const std::filesystem::path& file, const auto& visit) {
  std::istringstream lines{read_proc_file(file)};
  for (std::string line; std::getline(lines, line);) visit(line.c_str());
}

Input input_in(const nlmsghdr& message) {
  const auto* socket = static_cast<const inet_diag_msg*>(NLMSG_DATA(&message));
  Input input{socket->idiag_inode, ntohs(socket->id.idiag_sport), socket->idiag_rqueue > 0};
  int left = static_cast<int>(message.nlmsg_len - NLMSG_LENGTH(sizeof *socket));
  for (const auto* part = reinterpret_cast<const rtattr*>(socket + 1); RTA_OK(part, left);
       part = RTA_NEXT(part, left)) {
    if (part->rta_type != INET_DIAG_INFO) continue;
    tcp_info info{};
    std::memcpy(&info, RTA_DATA(part), std::min<std::size_t>(RTA_PAYLOAD(part), sizeof info));
    input.age = std::chrono::milliseconds{info.tcpi_last_data_recv};
  }
  return input;
}

// Asks as `ss` does, since /proc does not say how long input has waited.
void add_inputs(int netlink, std::uint8_t family, std::uint16_t port, std::vector<Input>& inputs) {
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 query;
  } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
            {.sdiag_family = family,
             .sdiag_protocol = IPPROTO_TCP,
             .idiag_ext = 1 << (INET_DIAG_INFO - 1),
             .idiag_states = 1 << TCP_ESTABLISHED,
             .id = {.idiag_sport = htons(port)}}};
  if (send(netlink, &request, sizeof request, 0) < 0) return;
  alignas(nlmsghdr) char reply[32 * 1024];
  for (ssize_t left = 0; (left = recv(netlink, reply, sizeof reply, 0)) > 0;) {
    for (auto* message = reinterpret_cast<nlmsghdr*>(reply); NLMSG_OK(message, left);
         message = NLMSG_NEXT(message, left)) {
      if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY) return;  // the end, or an error
      inputs.push_back(input_in(*message));
    }
  }
}

}  // namespace

std::map<Inode, ServerSocket> server_sockets(pid_t process) {
  std::map<Inode, ServerSocket> sockets;
  std::set<std::uint16_t> listened_on;
  for (const char* table : {"net/tcp", "net/tcp6"}) {
    for_each_line(directory_of(process) / table, [&](const char* line) {
      std::uint16_t port = 0;
      unsigned state = 0;
      Inode inode = 0;
      if (std::sscanf(line, "%*s %*[^:]:%hx %*s %x %*s %*s %*s %*s %*s %" SCNu64, &port, &state,
                      &inode) == 3) {
        sockets[inode] = {port, state == TCP_LISTEN};
        if (state == TCP_LISTEN) listened_on.insert(port);
      }
    });
  }
  std::erase_if(sockets, [&](const auto& each) { return !listened_on.contains(each.second.port); });
  for_each_line(directory_of(process) / "net/unix", [&](const char* line) {
    constexpr unsigned kAcceptsConnections = 1 << 16;
    unsigned flags = 0;
    Inode inode = 0;
    if (std::sscanf(line, "%*s %*s %*s %x %*s %*s %" SCNu64, &flags, &inode) == 2 &&
        flags == kAcceptsConnections) {
      sockets[inode] = {.is_listening = true};
    }
  });
  return sockets;
}

bool shares_our_network(pid_t process) {
  std::error_code unreadable;
  return std::filesystem::equivalent(directory_of(process) / "ns/net", "/proc/self/ns/net",
                                     unreadable);
}

std::set<Inode> watched_by_epoll(pid_t process, int descriptor) {
  std::set<Inode> inodes;
  for_each_line(directory_of(process) / fmt::format("fdinfo/{}", descriptor),
                [&](const char* line) {
                  const char* inode = std::strstr(line, " ino:");
                  if (inode)
                    inodes.insert(std::strtoull(inode + std::strlen(" ino:"), nullptr, 16));
                });
  return inodes;
}

std::vector<Input> inputs_to(const std::set<std::uint16_t>& ports) {
  std::vector<Input> inputs;
  const int netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (netlink < 0) return inputs;
  for (const std::uint16_t port : ports) {
    add_inputs(netlink, AF_INET, port, inputs);
    add_inputs(netlink, AF_INET6, port, inputs);
  }
  close(netlink);
  return inputs;
}

}  // namespace looplab::threads
