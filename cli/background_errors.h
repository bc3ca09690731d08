#pragma once

#include <memory>
#include <string_view>

namespace looplab::cli {

// Writes to standard error, in order, without ever waiting for it. A pipe that nobody reads then
// holds up neither a signal nor the end of the program. Use it from one thread at a time.
class BackgroundErrors {
 public:
  void write(std::string_view text);
  bool has_written_all() const;

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;  // the thread that writes may outlive this
};

}  // namespace looplab::cli
