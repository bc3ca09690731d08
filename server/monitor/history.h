#pragma once

#include <cstddef>
#include <deque>
#include <new>

namespace looplab::monitor {

// The most recent `Capacity` items, oldest first.
template <class T, std::size_t Capacity>
class History {
 public:
  void add(const T& item) noexcept {
    try {
      items_.push_back(item);
    } catch (const std::bad_alloc&) {
      // A gap in a history is better than a failure in the loop that is being watched.
    }
    if (items_.size() > Capacity) items_.pop_front();
  }

  const std::deque<T>& items() const { return items_; }
  T* newest() { return items_.empty() ? nullptr : &items_.back(); }

 private:
  std::deque<T> items_;
};

}  // namespace looplab::monitor
