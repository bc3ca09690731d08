#pragma once

#include <future>
#include <string>
#include <utility>
#include <vector>

#include "server/loop/loop.h"
#include "server/loop/task.h"

namespace looplab::loadtests {

// What `--token-from` prints. One loop at a time may use it.
class Token {
 public:
  explicit Token(std::string command) : command_{std::move(command)} {}

  void fetch_first();  // unless it has been fetched; throws with the cause

  const std::string& value() const { return values_.back(); }
  const std::vector<std::string>& every_value() const { return values_; }
  std::size_t generation() const { return values_.size(); }

  std::string take_problem() { return std::exchange(problem_, {}); }  // of a renewal that failed
  Duration time_renewing() const { return time_renewing_; }

  // After a 401 to a request that had the token of `generation`: gives whether there is a newer one
  // to try. The command runs once for all who ask, and not for a token that it has only just given.
  Task<bool> renew(Loop& loop, std::size_t generation);

 private:
  const std::string command_;
  std::vector<std::string> values_;
  std::string problem_;
  Instant fetched_at_;
  Instant asked_at_;
  Duration time_renewing_{};
  std::future<std::string> next_;
};

}  // namespace looplab::loadtests
