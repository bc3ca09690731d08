#include "cli/background_errors.h"

#include <mutex>
#include <thread>
#include <utility>

#include "cli/console.h"

namespace looplab::cli {

struct BackgroundErrors::Queue {
  // Gives nothing once it is empty, and the writer then ends.
  std::string take() {
    const std::scoped_lock lock{mutex};
    has_writer = !text.empty();
    return std::exchange(text, {});
  }

  std::mutex mutex;
  std::string text;
  bool has_writer = false;
};

void BackgroundErrors::write(std::string_view text) {
  if (!queue_) queue_ = std::make_shared<Queue>();
  const std::scoped_lock lock{queue_->mutex};
  queue_->text += text;
  if (std::exchange(queue_->has_writer, true)) return;
  std::thread{[queue = queue_] {
    for (std::string next; !(next = queue->take()).empty();) write_error(next);
  }}.detach();
}

bool BackgroundErrors::has_written_all() const {
  if (!queue_) return true;
  const std::scoped_lock lock{queue_->mutex};
  return !queue_->has_writer;
}

}  // namespace looplab::cli
