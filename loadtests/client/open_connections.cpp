#include "loadtests/client/open_connections.h"

#include <algorithm>
#include <vector>

#include "common/interrupt.h"

namespace looplab::loadtests {
namespace {

// Longer than the stalls of a server that is otherwise well, which must not pass for being full.
constexpr Duration kTimeToAnswer = 3s;

}  // namespace

Task<> open_connections(std::list<Client>& clients, Message greeting) {
  std::size_t batch_size = 1;
  bool takes_more = true;
  for (auto next = clients.begin(); next != clients.end() && takes_more && !was_interrupted();) {
    const Instant began = Clock::now();
    const auto first = next;
    std::vector<Task<Reply>> batch;
    while (batch.size() < batch_size && next != clients.end()) {
      batch.push_back((next++)->ask(greeting, kTimeToAnswer));
    }
    for (Task<Reply>& asking : batch) co_await asking;
    takes_more = std::all_of(first, next, std::mem_fn(&Client::is_accepted));
    // One at a time is gentlest on a short accept queue, but too slow if the answers are.
    batch_size = Clock::now() - began < 10ms ? 1 : std::min<std::size_t>(4 * batch_size, 64);
  }
}

std::size_t count_accepted(const std::list<Client>& clients) {
  return std::ranges::count_if(clients, &Client::is_accepted);
}

}  // namespace looplab::loadtests
