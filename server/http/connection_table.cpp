#include "server/http/connection_table.h"

#include "server/http/connection.h"

namespace looplab::http {
namespace {

using enum ConnectionState;

// Long enough for a refused client to finish its upload and read why.
constexpr Duration kLinger = 10s;
constexpr Duration kSweepBudget = 500us;

constexpr ConnectionState kOpenStates[] = {idle,     reading_head, reading_body,
                                           handling, streaming_in, streaming_out,
                                           writing,  finishing,    lingering};
constexpr ConnectionState kStatesWithUnsentBytes[] = {finishing, writing, streaming_out, handling};

}  // namespace

ConnectionTable::Iterator ConnectionTable::add(std::shared_ptr<Connection> connection) {
  return queue(idle).insert(queue(idle).end(), {std::move(connection), idle, loop_.now()});
}

void ConnectionTable::move(Iterator entry, State state) noexcept {
  queue(state).splice(queue(state).end(), queue(entry->state), entry);
  entry->state = state;
  entry->since = loop_.now();
}

void ConnectionTable::destroy(Iterator entry) noexcept { queue(closed).erase(entry); }

std::size_t ConnectionTable::open_count() const {
  std::size_t count = 0;
  for (const State state : kOpenStates) count += queues_[static_cast<std::size_t>(state)].size();
  return count;
}

std::size_t ConnectionTable::unsent_bytes() const {
  return sum_over_holders(&Connection::unsent_bytes);
}

std::size_t ConnectionTable::sum_over_holders(std::size_t (Connection::*bytes)() const) const {
  std::size_t sum = 0;
  for (const State state : kStatesWithUnsentBytes) {
    for (const Entry& entry : queues_[static_cast<std::size_t>(state)]) {
      sum += std::invoke(bytes, entry.connection);
    }
  }
  return sum;
}

void ConnectionTable::for_each(State state, void (Connection::*action)()) {
  auto next = queue(state).begin();
  for (std::size_t left = queue(state).size(); left > 0; --left) {
    std::invoke(action, (next++)->connection);
  }
}

void ConnectionTable::for_each_open(void (Connection::*action)()) {
  for (const State state : kOpenStates) for_each(state, action);
}

bool ConnectionTable::make_room() {
  if (open_count() < limits_.max_connections.value) return true;
  const Entry* longest = nullptr;
  for (const State state : kOpenStates) {
    if (queue(state).empty()) continue;
    const Entry& front = queue(state).front();
    if ((!longest || front.since < longest->since) && front.connection->is_client_slow()) {
      longest = &front;
    }
  }
  if (longest) longest->connection->close();
  return longest != nullptr;
}

bool ConnectionTable::enforce_limits() {
  cap_unsent_bytes();
  const Instant budget_end = loop_.update_time() + kSweepBudget;
  const Duration progress_period = limits_.body_timeout.value / Connection::kProgressChecks;
  return expire(reading_head, limits_.head_timeout.value, budget_end) &&
         expire(reading_body, limits_.body_timeout.value, budget_end) &&
         expire(streaming_in, limits_.body_timeout.value, budget_end) &&
         expire(streaming_out, progress_period, budget_end) &&
         expire(writing, progress_period, budget_end) &&
         expire(finishing, progress_period, budget_end) && expire(lingering, kLinger, budget_end) &&
         expire(idle, limits_.idle_timeout.value, budget_end);
}

bool ConnectionTable::expire(State state, Duration allowed, Instant budget_end) {
  const Instant cutoff = loop_.now() - allowed;
  for (auto next = queue(state).begin(); next != queue(state).end() && next->since < cutoff;) {
    if (loop_.update_time() > budget_end) return false;
    (next++)->connection->time_out();
  }
  return true;
}

// Replies that clients do not read are the server's memory. The newest readers keep theirs.
void ConnectionTable::cap_unsent_bytes() {
  std::size_t held = sum_over_holders(&Connection::unreserved_bytes);
  for (const State state : kStatesWithUnsentBytes) {
    auto next = queue(state).begin();
    while (held > limits_.max_unsent.value && next != queue(state).end()) {
      Connection& connection = *(next++)->connection;
      held -= connection.unreserved_bytes();
      if (connection.unreserved_bytes() > 0) connection.close();
    }
  }
}

}  // namespace looplab::http
