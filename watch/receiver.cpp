#include "watch/receiver.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace looplab::watch {
namespace {

constexpr Duration kLookPeriod = 1ms * static_cast<int>(kBetweenCapturesMs);
constexpr Duration kTimeToDie = 200ms;  // a killed process's sockets close before it has gone
constexpr std::size_t kLongestHello = 1024;

}  // namespace

Receiver::Receiver(std::filesystem::path socket, std::string key, OnNews on_news)
    : path_{std::move(socket)},
      key_{std::move(key)},
      on_news_{std::move(on_news)},
      listener_{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)} {
  sockaddr_un address{.sun_family = AF_UNIX};
  errno = ENAMETOOLONG;
  // A command may run its server as another user.
  if (path_.native().copy(address.sun_path, sizeof address.sun_path - 1) == path_.native().size() &&
      bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
      chmod(path_.c_str(), 0666) == 0 && listen(listener_, SOMAXCONN) == 0) {
    return;
  }
  const int code = errno;
  close(listener_);
  throw std::system_error{code, std::generic_category(), "cannot listen on " + path_.string()};
}

Receiver::~Receiver() {
  unlink(path_.c_str());
  thread_ = {};
  close(listener_);
}

void Receiver::start() {
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void Receiver::run(const std::stop_token& stop) {
  for (Instant next_look = Clock::now(); !stop.stop_requested();) {
    serve_ready_sockets(connections_.empty() ? 4 * kLookPeriod : next_look - Clock::now());
    if (Clock::now() < next_look) continue;
    next_look = Clock::now() + kLookPeriod;
    for (Connection& connection : connections_) {
      if (connection.watched && connection.watched->look())
        send(connection.socket, "!", 1, MSG_NOSIGNAL);
    }
    check_on_the_silent(Clock::now() - kTimeToDie);
  }
  const Instant deadline = Clock::now() + 1s;
  while (serve_ready_sockets(0s) && Clock::now() < deadline) {
  }
  for (Connection& connection : connections_) end(connection);
  while (std::ranges::any_of(silences_, threads::is_running, &Silence::process) &&
         Clock::now() < deadline)
    std::this_thread::sleep_for(10ms);
  check_on_the_silent(Instant::max());
}

// Gives whether any was ready.
bool Receiver::serve_ready_sockets(Duration longest_wait) {
  std::vector<pollfd> sockets{{listener_, POLLIN}};
  for (const Connection& connection : connections_) sockets.push_back({connection.socket, POLLIN});
  const auto wait_ms =
      std::chrono::ceil<std::chrono::milliseconds>(std::max(longest_wait, Duration{}));
  if (poll(sockets.data(), sockets.size(), static_cast<int>(wait_ms.count())) <= 0) return false;

  auto connection = connections_.begin();
  for (std::size_t i = 1; i < sockets.size(); ++i) {
    if (sockets[i].revents == 0 || read_from(*connection)) {
      ++connection;
      continue;
    }
    if (connection->exit)
      silences_.push_back({connection->process, Clock::now(), std::move(connection->exit)});
    end(*connection);
    connection = connections_.erase(connection);
  }
  if (sockets[0].revents == 0) return true;
  const int accepted = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(accepted, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0)
    connections_.push_back({accepted, peer.pid});
  if (accepted < 0) std::this_thread::sleep_for(1ms);  // out of descriptors, until a process ends
  return true;
}

// Gives whether the connection goes on.
bool Receiver::read_from(Connection& connection) {
  char bytes[64 * 1024];
  const ssize_t count = read(connection.socket, bytes, sizeof bytes);
  if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
  std::string& unread = connection.unread;
  std::size_t start = 0;
  std::size_t searched = unread.size();
  unread.append(bytes, count);
  try {
    for (std::size_t end = 0; (end = unread.find('\n', searched)) != std::string::npos;) {
      handle(connection, parse_record(std::string_view{unread}.substr(start, end - start)));
      start = searched = end + 1;
    }
  } catch (const std::exception&) {
    return false;  // and its process, which lives on, is then found to have gone silent
  }
  unread.erase(0, start);
  return connection.watched || unread.size() < kLongestHello;
}

void Receiver::handle(Connection& connection, Record record) {
  const pid_t process = connection.process;
  if (!connection.watched) {
    const Hello& hello = std::get<Hello>(record);
    if (hello.key != key_ || hello.version != kRecordsVersion)
      throw std::runtime_error{"not our agent"};
    connection.watched.emplace(
        process, hello.language == "python",
        [this, process](Evidence stall) { on_news_(process, std::move(stall)); });
    connection.exit = std::make_unique<threads::ExitWatch>(process);
    on_news_(process, hello);
  }
  connection.watched->heard();
  if (auto* milestone = std::get_if<Milestone>(&record)) {
    if (milestone->name == "exited") connection.exit.reset();
    if (milestone->name != "awake") on_news_(process, std::move(*milestone));
  }
  if (auto* script = std::get_if<Script>(&record)) on_news_(process, std::move(*script));
  if (auto* stall = std::get_if<StallRecord>(&record)) connection.watched->add(*stall);
  if (auto* capture = std::get_if<Capture>(&record)) connection.watched->add(std::move(*capture));
  if (auto* profile = std::get_if<Profile>(&record)) connection.watched->add(std::move(*profile));
  if (auto* owners = std::get_if<Owners>(&record)) connection.watched->add(*owners);
  if (auto* loop = std::get_if<LoopThread>(&record)) connection.watched->add(*loop);
  RequestNames& requests = connection.watched->requests();
  if (auto* pool = std::get_if<PoolRecord>(&record)) {
    for (PoolJob& job : pool->jobs) job.request = requests.shared_name(job.owners);
    on_news_(process, std::move(*pool));
  }
  if (auto* route = std::get_if<Route>(&record)) requests.add_route(route->request);
  if (auto* served = std::get_if<Served>(&record))
    on_news_(process, ServedRoute{fingerprint_of(requests.name_of(served->request))});
}

void Receiver::end(Connection& connection) {
  close(connection.socket);
  if (!connection.watched) return;
  connection.watched->finish();
  on_news_(connection.process, Milestone{"ended", to_ms(Clock::now())});
}

void Receiver::check_on_the_silent(Instant closed_before) {
  for (; !silences_.empty() && silences_.front().began < closed_before; silences_.pop_front()) {
    const auto& [process, began, exit] = silences_.front();
    const bool has_new_agent = std::ranges::count(connections_, process, &Connection::process) > 0;
    if (threads::is_running(process) && !has_new_agent)
      on_news_(process, Gap{Gap::Kind::agent_stopped});
    const int status = exit->exit_status();
    const int signal = status - 128;
    const bool was_asked_to_stop =
        signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGUSR2;
    if (status != 0 && !was_asked_to_stop)
      on_news_(process, Milestone{"exited", to_ms(began), status});
  }
}

}  // namespace looplab::watch
