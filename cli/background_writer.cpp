#include "cli/background_writer.h"

#include <deque>
#include <mutex>
#include <thread>

#include "common/files.h"

namespace looplab::cli {

constexpr std::size_t kMostWaiting = 1 << 20;

struct BackgroundWriter::Queue {
  void write_until_empty() {
    for (std::unique_lock lock{mutex}; !texts.empty(); texts.pop_front()) {
      const std::string& text = texts.front();
      lock.unlock();
      const int code = write_all(descriptor, text) ? 0 : errno;
      lock.lock();
      if (code != 0) error = code;
      bytes -= text.size();
    }
  }

  int descriptor = -1;
  std::mutex mutex;
  std::deque<std::string> texts;  // a thread is writing the first, if there is one
  std::size_t bytes = 0;
  int error = 0;
};

BackgroundWriter::BackgroundWriter(int descriptor) : queue_{std::make_shared<Queue>()} {
  queue_->descriptor = descriptor;
}

bool BackgroundWriter::write(std::string text) {
  const std::scoped_lock lock{queue_->mutex};
  if (queue_->bytes > kMostWaiting) return false;
  try {
    if (queue_->texts.empty()) std::thread{&Queue::write_until_empty, queue_}.detach();
  } catch (const std::system_error&) {  // a container may limit its threads
    return false;
  }
  queue_->bytes += text.size();
  queue_->texts.push_back(std::move(text));
  return true;
}

bool BackgroundWriter::has_written_all() const {
  const std::scoped_lock lock{queue_->mutex};
  return queue_->texts.empty();
}

int BackgroundWriter::error() const {
  const std::scoped_lock lock{queue_->mutex};
  return queue_->error;
}

}  // namespace looplab::cli
