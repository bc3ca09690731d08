#include "server/http/connection_table.h"

#include "server/http/connection.h"

namespace looplab::http {
namespace {

// Long enough for a refused client to finish its upload and read why.
constexpr Duration kLinger = 10s;
constexpr Duration kSweepSlice = 500us;

}  // namespace

ConnectionTable::Place ConnectionTable::add(std::shared_ptr<Connection> connection) {
  std::list<Entry>& idle = line(Wait::request);
  return idle.insert(idle.end(), {std::move(connection), Wait::request, loop_.update_time()});
}

void ConnectionTable::start_waiting(Place place, Wait wait) {
  line(wait).splice(line(wait).end(), line(place->wait), place);
  place->wait = wait;
  place->since = loop_.now();
}

void ConnectionTable::remove(Place place) { line(place->wait).erase(place); }

std::size_t ConnectionTable::size() const {
  std::size_t count = 0;
  for (const auto& each : lines_) count += each.size();
  return count;
}

std::vector<std::shared_ptr<Connection>> ConnectionTable::all() const {
  std::vector<std::shared_ptr<Connection>> connections;
  for (const auto& each : lines_) {
    for (const Entry& entry : each) connections.push_back(entry.connection);
  }
  return connections;
}

void ConnectionTable::close_longest_waiting() {
  const Entry* longest = nullptr;
  for (const auto& each : lines_) {
    if (each.empty() || each.front().wait == Wait::handler) continue;
    if (!longest || each.front().since < longest->since) longest = &each.front();
  }
  if (longest) longest->connection->close();
}

bool ConnectionTable::enforce_limits() {
  cap_unsent_bytes();
  const Instant give_way_at = loop_.update_time() + kSweepSlice;
  return expire(Wait::head, limits_.head_timeout, give_way_at) &&
         expire(Wait::body, limits_.body_timeout, give_way_at) &&
         expire(Wait::client_to_read, limits_.body_timeout, give_way_at) &&
         expire(Wait::client_to_close, kLinger, give_way_at) &&
         expire(Wait::request, limits_.idle_timeout, give_way_at);
}

bool ConnectionTable::expire(Wait wait, Duration allowed, Instant give_way_at) {
  const Instant cutoff = loop_.now() - allowed;
  for (auto next = line(wait).begin(); next != line(wait).end() && next->since <= cutoff;) {
    if (loop_.update_time() > give_way_at) return false;
    (next++)->connection->time_out();
  }
  return true;
}

// Replies that clients do not read are the server's memory. The newest readers keep theirs.
void ConnectionTable::cap_unsent_bytes() {
  std::list<Entry>& unread = line(Wait::client_to_read);
  std::size_t held = 0;
  for (const Entry& entry : unread) held += entry.connection->unsent_bytes();
  while (held > limits_.max_unsent) {
    held -= unread.front().connection->unsent_bytes();
    unread.front().connection->close();
  }
}

}  // namespace looplab::http
