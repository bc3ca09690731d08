#include "workers/slicer.h"

#include "server/loop/awaitables.h"

namespace looplab {

// The job at the front gets the whole budget. If it needs less, the next turn just comes sooner.
Task<Instant> Slicer::next_slice(std::stop_token stop) {
  Promise turn;
  CallbackQueue::Node in_queue;
  const Callback resume = [&turn] { turn.resolve(); };
  const std::stop_callback on_stop{stop, resume};
  queue_.push(in_queue, resume);
  co_await turn;
  co_return Clock::now() + kBudgetPerTurn;
}

}  // namespace looplab
