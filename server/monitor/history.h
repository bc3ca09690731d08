#pragma once

#include <cstddef>
#include <deque>
#include <utility>

namespace looplab::monitor {

// The most recent `Capacity` items, oldest first.
template <class T, std::size_t Capacity>
class History {
 public:
  void add(T item) {
    if (items_.size() == Capacity) items_.pop_front();
    items_.push_back(std::move(item));
  }

  const std::deque<T>& items() const { return items_; }
  T* newest() { return items_.empty() ? nullptr : &items_.back(); }

 private:
  std::deque<T> items_;
};

}  // namespace looplab::monitor
