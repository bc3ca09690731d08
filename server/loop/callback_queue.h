#pragma once

#include <boost/intrusive/list.hpp>

#include <utility>

#include "server/loop/callback.h"

namespace looplab {

// Callbacks, first in, first out. Queueing one allocates, and so can fail. Code that must not
// fail, such as waking a coroutine whose work has ended, brings a Node of its own instead.
class CallbackQueue {
  using Hook =
      boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

 public:
  // Room for one callback. It leaves its queue when it is destroyed.
  class Node : public Hook {
   public:
    bool is_queued() const { return is_linked(); }
    void cancel() { unlink(); }

   private:
    friend CallbackQueue;

    QueuedCallback callback_;
    bool is_owned_by_queue_ = false;
  };

  CallbackQueue() = default;
  CallbackQueue(const CallbackQueue&) = delete;
  CallbackQueue& operator=(const CallbackQueue&) = delete;
  ~CallbackQueue() {
    while (!empty()) pop();
  }

  void push(QueuedCallback callback) {
    Node& node = *new Node;
    node.is_owned_by_queue_ = true;
    push(node, std::move(callback));
  }

  // Does nothing if `node` is already queued.
  void push(Node& node, QueuedCallback callback) noexcept {
    if (node.is_queued()) return;
    node.callback_ = std::move(callback);
    nodes_.push_back(node);
  }

  QueuedCallback pop() noexcept {
    Node& node = nodes_.front();
    nodes_.pop_front();
    QueuedCallback callback = std::move(node.callback_);
    if (node.is_owned_by_queue_) delete &node;
    return callback;
  }

  bool empty() const { return nodes_.empty(); }
  void swap(CallbackQueue& other) noexcept { nodes_.swap(other.nodes_); }

 private:
  boost::intrusive::list<Node, boost::intrusive::constant_time_size<false>> nodes_;
};

}  // namespace looplab
