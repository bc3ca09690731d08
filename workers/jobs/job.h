#pragma once

#include <string>

namespace looplab {

enum class Progress { more, done };

// A piece of work cut into short steps. A job knows nothing of loops, threads or HTTP: a mode
// decides where the steps run and what happens between them, so every mode does the same work.
class Job {
 public:
  virtual ~Job() = default;

  // About a tenth of a millisecond of work. Steps never overlap, but may change threads.
  virtual Progress step() = 0;

  // Whether the next step may sleep in the kernel, and so cannot promise to be short.
  virtual bool next_step_may_sleep() const { return false; }

  // The answer as a JSON object, once a step has returned `done`.
  virtual std::string result() const = 0;
};

}  // namespace looplab
