#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "server/loop/inbox.h"
#include "server/loop/task.h"

namespace looplab {

// Threads of the server's own, taking work in the order it came. Callers bound the queue, and
// see every task end before the pool is destroyed.
class ThreadPool {
 public:
  ThreadPool(Loop& loop, std::size_t threads, const char* thread_name);

  std::size_t size() const { return threads_.size(); }

  // Runs `work` on one of the threads, and rethrows what it throws. Requesting `stop`, on the
  // loop's thread, withdraws it if it is still queued; once begun, it must watch `stop` itself.
  Task<> run(Callback work, std::stop_token stop);

 private:
  struct Item;

  void submit(Item& item);
  void withdraw(Item& item);
  void serve(const std::stop_token& closing);
  void hand_back(Item& item);

  Inbox inbox_;
  std::mutex mutex_;
  std::condition_variable_any work_queued_;
  std::deque<Item*> queue_;            // guarded by mutex_; items live in the frames of `run`
  std::vector<std::jthread> threads_;  // last, so that they are joined first
};

}  // namespace looplab
