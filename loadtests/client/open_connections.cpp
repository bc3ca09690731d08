#include "loadtests/client/open_connections.h"

#include <algorithm>
#include <vector>

#include "common/interrupt.h"
#include "server/loop/awaitables.h"

namespace looplab::loadtests {
namespace {

// Longer than the stalls of a server that is otherwise well, which must not pass for being full.
constexpr Duration kTimeToAnswer = 3s;

}  // namespace

Task<OpenConnections> open_connections(Loop& loop, const Target& target, Message greeting,
                                       std::size_t wanted, std::size_t spare) {
  std::list<Client> clients;
  const std::size_t least_batch = target.tls ? 4 : 1;  // so that both ends work at a handshake
  std::size_t batch_size = least_batch;
  Duration longest_wait{};
  bool is_full = false;
  bool keeps_connections = true;
  while (clients.size() < wanted + spare && !is_full && keeps_connections && !was_interrupted()) {
    const Instant began = Clock::now();
    std::vector<Task<Reply>> batch;
    while (batch.size() < batch_size && clients.size() < wanted + spare) {
      batch.push_back(clients.emplace_back(loop, target).ask(greeting, kTimeToAnswer));
    }
    for (Task<Reply>& asking : batch) {
      const Reply reply = co_await asking;
      if (reply.status == 0) is_full = true;
    }
    if (batch_size == least_batch && !is_full)
      longest_wait = std::max(longest_wait, Clock::now() - began);
    keeps_connections = std::ranges::any_of(clients, &Client::is_accepted);
    // One at a time is gentlest on a short accept queue, but too slow if the answers are.
    batch_size = Clock::now() - began < 10ms * least_batch
                     ? least_batch
                     : std::min<std::size_t>(4 * batch_size, 64);
  }

  if (is_full && keeps_connections) {  // as one with a thread for each connection can be
    clients.remove_if(std::not_fn(&Client::is_accepted));
    wanted = std::min(wanted, clients.size() > spare ? clients.size() - spare : 1);
  }
  while (clients.size() > wanted) clients.pop_back();
  while (clients.size() < wanted) clients.emplace_back(loop, target);
  if (is_full) co_await timeout(loop, 50ms);  // for it to notice the room
  co_return OpenConnections{std::move(clients), longest_wait};
}

std::size_t count_accepted(const std::list<Client>& clients) {
  return std::ranges::count_if(clients, &Client::is_accepted);
}

}  // namespace looplab::loadtests
