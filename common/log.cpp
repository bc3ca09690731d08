#include "common/log.h"

#include <boost/circular_buffer.hpp>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "common/clock.h"
#include "common/files.h"

namespace looplab {
namespace {

constexpr std::size_t kMostQueuedLines = 64;
constexpr Duration kTimeToFlushAtExit = 250ms;

struct Line {
  Line(int to, std::string_view line) : descriptor{to}, size{line.copy(text, kLongestLogLine)} {
    text[size++] = '\n';
  }

  int descriptor;
  char text[kLongestLogLine + 1];
  std::size_t size;
};

class Log {
 public:
  // Never destroyed, because its thread may still be stuck in a write when the process exits.
  static Log& instance() {
    static Log& log = *new Log;
    return log;
  }

  void add(const Line& line) {
    const std::scoped_lock lock{mutex_};
    if (queue_.full()) {
      ++dropped_;
    } else {
      queue_.push_back(line);
      changed_.notify_all();
    }
  }

 private:
  Log() {
    std::thread{&Log::write_lines, this}.detach();
    std::atexit([] { instance().flush(); });
  }

  void write_lines() {
    pthread_setname_np(pthread_self(), "log");
    for (;;) {
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [this] { return !queue_.empty(); });
      const Line line = queue_.front();
      lock.unlock();
      write_all(line.descriptor, {line.text, line.size});

      lock.lock();
      queue_.pop_front();
      const std::size_t dropped = queue_.empty() ? std::exchange(dropped_, 0) : 0;
      changed_.notify_all();
      lock.unlock();
      if (dropped > 0) log_line("looplab: {} lines were dropped from this log", dropped);
    }
  }

  void flush() {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, kTimeToFlushAtExit, [this] { return queue_.empty(); });
  }

  std::mutex mutex_;  // guards the rest, and is never held during a write
  std::condition_variable changed_;
  boost::circular_buffer<Line> queue_{kMostQueuedLines};
  std::size_t dropped_ = 0;
};

}  // namespace

void start_log() { Log::instance(); }

void log_to(int descriptor, std::string_view line) noexcept {
  try {
    Log::instance().add({descriptor, line});
  } catch (const std::exception&) {
    // There was no memory to start the log with. The next line tries again.
  }
}

}  // namespace looplab
