#include "workers/slicer.h"

namespace looplab {

Task<Instant> Slicer::next_slice(std::stop_token stop) {
  Promise turn;
  line_.push_back({std::move(stop), &turn});
  schedule();
  co_await turn;
  co_return Clock::now() + kBudgetPerTurn;
}

void Slicer::schedule() {
  if (line_.empty() || std::exchange(scheduled_, true)) return;
  loop_.set_immediate([this] { start_turn(); });
}

// The job at the front gets the whole budget. If it needs less, the next turn just comes sooner.
void Slicer::start_turn() {
  loop_.switch_context(nullptr);  // the immediate serves the line, not whoever happened to queue it
  scheduled_ = false;
  std::erase_if(line_, [](const Waiter& waiter) {
    if (waiter.stop.stop_requested()) waiter.turn->resolve();
    return waiter.stop.stop_requested();
  });
  if (line_.empty()) return;
  line_.front().turn->resolve();
  line_.pop_front();
  schedule();
}

}  // namespace looplab
