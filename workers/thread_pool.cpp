#include "workers/thread_pool.h"

#include "server/loop/awaitables.h"

namespace looplab {

struct ThreadPool::Item {
  Callback work;
  std::exception_ptr error;
  Promise done;
  CallbackQueue::Node in_inbox;
};

ThreadPool::ThreadPool(Loop& loop, std::size_t threads, const char* thread_name) : inbox_{loop} {
  while (threads_.size() < threads) {
    threads_.emplace_back([this](const std::stop_token& closing) { serve(closing); });
    pthread_setname_np(threads_.back().native_handle(), thread_name);
  }
}

Task<> ThreadPool::run(Callback work, std::stop_token stop) {
  Item item{std::move(work)};
  submit(item);
  const std::stop_callback on_stop{stop, Callback{[this, &item] { withdraw(item); }}};
  co_await item.done;
  if (item.error) std::rethrow_exception(item.error);
}

void ThreadPool::submit(Item& item) {
  {
    const std::scoped_lock lock{mutex_};
    queue_.push_back(&item);
  }
  inbox_.expect();
  work_queued_.notify_one();
}

void ThreadPool::withdraw(Item& item) {
  const std::scoped_lock lock{mutex_};
  if (std::erase(queue_, &item) > 0) hand_back(item);
}

void ThreadPool::serve(const std::stop_token& closing) {
  for (;;) {
    std::unique_lock lock{mutex_};
    if (!work_queued_.wait(lock, closing, [this] { return !queue_.empty(); })) return;
    Item& item = *queue_.front();
    queue_.pop_front();
    lock.unlock();
    try {
      item.work();
    } catch (...) {
      item.error = std::current_exception();
    }
    hand_back(item);
  }
}

// After this the item belongs to the loop again, and may be gone at any moment.
void ThreadPool::hand_back(Item& item) {
  inbox_.post(item.in_inbox, [&item] { item.done.resolve(); });
}

}  // namespace looplab
