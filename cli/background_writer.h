#pragma once

#include <memory>
#include <string>

namespace looplab::cli {

// Writes to a descriptor, in order, without ever waiting for it. A pipe that nobody reads then
// holds up neither a signal nor the end of the program. Any thread may use it.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(int descriptor);  // which must stay open

  // In one piece. Gives false, and drops the text, if a megabyte is already waiting.
  bool write(std::string text);
  bool has_written_all() const;
  int error() const;  // the errno of the last write that failed, or 0

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;  // the thread that writes may outlive this
};

}  // namespace looplab::cli
