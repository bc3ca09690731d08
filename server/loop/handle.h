#pragma once

#include <uv.h>

#include <memory>
#include <utility>

#include "server/loop/callback.h"
#include "server/loop/uv_error.h"

namespace looplab {

// Runs `callback` in the close phase of `loop`. Defined beside Loop, which itself holds handles.
void enter_close_phase(uv_loop_t* loop, const QueuedCallback& callback);

// Owns one libuv handle. libuv needs a handle's memory until its close callback, which comes
// after the owner is gone: so the destructor only starts the close, and that callback frees.
template <class UvHandle>
class Handle {
 public:
  Handle() = default;

  // `init` is the handle's uv_*_init function. Callbacks find `owner` again with `owner_of`.
  template <class Init, class... Arguments>
  Handle(uv_loop_t* loop, void* owner, Init init, Arguments... arguments) {
    auto block = std::make_unique<Block>();
    check_uv(init(loop, &block->handle, arguments...), "cannot create a libuv handle");
    block->handle.data = owner;
    block_.reset(block.release());
  }

  explicit operator bool() const { return block_ != nullptr; }
  UvHandle* get() const { return &block_->handle; }
  uv_handle_t* base() const { return reinterpret_cast<uv_handle_t*>(get()); }
  uv_stream_t* stream() const { return reinterpret_cast<uv_stream_t*>(get()); }

  // No event reaches the owner after this. `on_closed` runs in the next close phase.
  void close(Callback&& on_closed = {}) {
    if (!block_) return;
    block_->on_closed = std::move(on_closed);
    block_.reset();
  }

 private:
  struct Block {
    UvHandle handle;  // first, so that the close callback can find the block
    Callback on_closed;
  };

  struct StartClosing {
    void operator()(Block* block) const {
      // Writes in flight are still called back, and must see that the owner has gone.
      block->handle.data = nullptr;
      uv_close(reinterpret_cast<uv_handle_t*>(&block->handle), [](uv_handle_t* handle) {
        const std::unique_ptr<Block> closed{reinterpret_cast<Block*>(handle)};
        if (closed->on_closed) enter_close_phase(handle->loop, {std::move(closed->on_closed)});
      });
    }
  };

  std::unique_ptr<Block, StartClosing> block_;
};

// The owner of a handle or request. Null once a Handle is closed.
template <class Owner>
Owner* owner_of(const auto* handle) {
  return static_cast<Owner*>(handle->data);
}

}  // namespace looplab
