#include "loadtests/load/token.h"

#include <fmt/format.h>

#include "common/child_process.h"
#include "common/text.h"
#include "loadtests/load/wait_until.h"

namespace looplab::loadtests {
namespace {

constexpr Duration kTimeToPrint = 30s;
constexpr Duration kShortestLife = 500ms;

// Nothing that it prints is shown, since any of it may be a secret.
std::string run(const std::string& command) {
  const ChildProcess shell{{"sh", "-c", "exec 2>/dev/null\n" + command}};
  const Instant deadline = Clock::now() + kTimeToPrint;
  while (!shell.exit_status() && Clock::now() < deadline && !was_interrupted())
    std::this_thread::sleep_for(2ms);
  const std::optional<int> status = shell.exit_status();
  std::string token{trimmed(shell.output())};
  const std::string problem = !status                            ? "did not end within 30 s"
                              : status != 0                      ? describe_ending(*status)
                              : token.empty() || token == "null" ? "printed no token"
                              : printable(token) != token        ? "printed more than one line"
                                                                 : "";
  if (problem.empty()) return token;
  throw std::runtime_error{
      fmt::format("the command of --token-from {}; try it in a shell", problem)};
}

}  // namespace

void Token::fetch_first() {
  if (!values_.empty()) return;
  values_.push_back(run(command_));
  fetched_at_ = Clock::now();
}

Task<bool> Token::renew(Loop& loop, std::size_t generation) {
  const bool may_have_expired =
      generation == values_.size() && Clock::now() > fetched_at_ + kShortestLife;
  if (may_have_expired && !next_.valid()) {
    asked_at_ = Clock::now();
    next_ = std::async(std::launch::async, run, command_);
  }
  const auto has_ended = [this] {
    return !next_.valid() || next_.wait_for(0s) == std::future_status::ready;
  };
  co_await wait_until(loop, has_ended);
  if (next_.valid()) {
    fetched_at_ = Clock::now();
    time_renewing_ += fetched_at_ - asked_at_;
    try {
      values_.push_back(next_.get());
    } catch (const std::runtime_error& error) {  // so the 401 stands
      problem_ = error.what();
    }
  }
  co_return generation < values_.size();
}

}  // namespace looplab::loadtests
