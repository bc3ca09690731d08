#include "loadtests/measure/probe.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/loop/awaitables.h"

namespace looplab::loadtests {
namespace {

// Used in rotation, so none is idle for long enough that a server would close it.
constexpr std::size_t kOpenConnections = 64;
constexpr Duration kTimeToOpenConnections = 3s;

std::string request_for(const Target& target, const char* connection) {
  HeaderMap headers = target.headers;
  headers.emplace("User-Agent", "looplab/" LOOPLAB_VERSION);
  headers["Connection"] = connection;
  std::string request = fmt::format("GET {} HTTP/1.1\r\n", target.path_and_query);
  for (const auto& [name, value] : headers) request += fmt::format("{}: {}\r\n", name, value);
  return request + "\r\n";
}

// In milliseconds, to the microsecond as the result file has them, so that all reports agree.
double as_saved(Duration time) {
  return to_ms(std::chrono::round<std::chrono::microseconds>(time));
}

}  // namespace

Probe::Probe(Loop& loop, const Target& target)
    : loop_{loop},
      address_{target.address},
      keeping_request_{request_for(target, "keep-alive")},
      closing_request_{request_for(target, "close")} {}

Task<int> Probe::ask_once(Duration patience) {
  Promise settled;
  int status = ProbeConnection::kNoAnswer;
  ProbeConnection& connection = connect();
  const auto place = std::prev(connections_.end());
  const TimerId give_up = loop_.set_timeout(patience, [&] {
    connections_.erase(place);
    settled.resolve();
  });
  connection.ask([&](int answer) {
    status = answer;
    loop_.clear_timer(give_up);
    settled.resolve();
  });
  co_await settled;
  co_return status;
}

Task<> Probe::open_connections(std::size_t spare) {
  const Instant began = Clock::now();
  connections_wanted_ = kOpenConnections + spare;
  co_await ask_once(kTimeToOpenConnections);
  const Duration answer_time = Clock::now() - began;
  // One at a time is gentlest on a short accept queue, but too slow if the check itself is slow.
  const std::size_t batch_size = answer_time < 10ms ? 1 : 16;
  if (!std::ranges::any_of(connections_, &ProbeConnection::is_proven)) connections_wanted_ = 0;

  bool is_full = false;
  while (!is_full && connections_.size() < connections_wanted_ &&
         Clock::now() - began < kTimeToOpenConnections) {
    std::vector<Task<int>> batch;
    while (batch.size() < batch_size) batch.push_back(ask_once(1s + 2 * answer_time));
    for (Task<int>& asking : batch) {
      const int status = co_await asking;
      if (status == ProbeConnection::kNoAnswer) is_full = true;
    }
  }
  connections_.remove_if([](const ProbeConnection& connection) { return !connection.is_proven(); });
  // A server with a thread per connection has only so many, and the load must get its share.
  const std::size_t given_back = is_full ? std::min(connections_.size(), spare) : 0;
  connections_wanted_ = std::min(connections_.size() - given_back, kOpenConnections);
  while (connections_.size() > connections_wanted_) connections_.pop_back();
}

void Probe::start(Instant first, Duration period, std::size_t count) {
  ticker_.emplace(loop_, first, period, count, [this](Instant due) { on_tick(due); });
}

void Probe::on_tick(Instant due) {
  records_.push_back({.due = due, .sent = Clock::now()});
  ++unanswered_;
  send(records_.size() - 1);
  connections_.remove_if([](const ProbeConnection& connection) { return connection.is_closed(); });
  replace_lost_connection();
}

void Probe::send(std::size_t index) {
  ProbeConnection* connection = next_open_connection();
  if (!connection) {
    connection = &connect();
    ++on_new_connections_;
  }
  connection->ask([this, index](int status) {
    if (status == ProbeConnection::kAskAgain) return send(index);
    records_[index].ended = Clock::now();
    records_[index].status = status;
    --unanswered_;
  });
}

// An idle one if there is one. In a stall that outlasts them all, probes are pipelined: making
// them wait here for a connection would add delay that is not the server's.
ProbeConnection* Probe::next_open_connection() {
  auto chosen = std::ranges::find_if(connections_, [](const ProbeConnection& connection) {
    return connection.is_proven() && !connection.is_busy();
  });
  if (chosen == connections_.end()) {
    chosen = std::ranges::find_if(connections_, &ProbeConnection::is_proven);
  }
  if (chosen == connections_.end() || connections_wanted_ == 0) return nullptr;
  connections_.splice(connections_.end(), connections_, chosen);
  return &*chosen;
}

ProbeConnection& Probe::connect() {
  return connections_.emplace_back(loop_, address_,
                                   connections_wanted_ > 0 ? keeping_request_ : closing_request_);
}

// One at a time, and with a request that is not recorded.
void Probe::replace_lost_connection() {
  if (connections_.size() >= connections_wanted_) return;
  if (std::ranges::all_of(connections_, &ProbeConnection::is_proven)) connect().ask([](int) {});
}

ProbeFigures Probe::finish() {
  const Instant now = Clock::now();
  connections_.clear();
  std::vector<Sample> samples;
  for (const Record& record : records_) {
    samples.push_back({.at_ms = as_saved(record.due - records_.front().due),
                       .latency_ms = as_saved(record.ended.value_or(now) - record.due),
                       .late_ms = as_saved(record.sent - record.due),
                       .status = record.status});
  }
  return summarise(std::move(samples), std::min(on_new_connections_, records_.size()));
}

}  // namespace looplab::loadtests
