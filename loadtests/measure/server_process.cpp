#include "loadtests/measure/server_process.h"

#include <fmt/format.h>

#include <cstring>

#include "common/interrupt.h"
#include "common/text.h"
#include "loadtests/measure/health_check.h"

namespace looplab::loadtests {
namespace {

constexpr Duration kTimeToShutDown = 3s;
constexpr std::size_t kLinesShown = 20;

bool is_listening(Target& target) {
  try {
    target.find_address();
    return true;
  } catch (const CannotConnect&) {
    return false;
  }
}

}  // namespace

ServerProcess::ServerProcess(const std::vector<std::string>& command,
                             const std::vector<Target>& health_checks, Duration time_to_start) {
  for (Target target : health_checks) {
    if (!is_listening(target)) continue;
    throw std::runtime_error{fmt::format(
        "something already listens at {}, and would be measured in place of the command; stop it",
        target.origin())};
  }
  process_.emplace(command, ChildProcess::Options{.grace = kTimeToShutDown});
  const Instant deadline = Clock::now() + time_to_start;
  for (const Target& target : health_checks) wait_for_health(target, deadline);
}

void ServerProcess::wait_for_health(Target target, Instant deadline) const {
  while (!is_listening(target) || !is_healthy(target)) {
    if (was_interrupted()) throw Interrupted{};
    if (const auto ending = how_it_ended()) {
      throw std::runtime_error{fmt::format("the server {} before {} answered. {}", *ending,
                                           target.without_secrets(), last_output())};
    }
    if (Clock::now() > deadline) {
      throw std::runtime_error{
          fmt::format("{} did not pass in time; check the port and --health, "
                      "or raise --start-timeout. {}",
                      target.without_secrets(), last_output())};
    }
    std::this_thread::sleep_for(50ms);
  }
}

std::optional<std::string> ServerProcess::how_it_ended() const {
  const std::optional<int> status = process_->exit_status();
  if (!status) return std::nullopt;
  const char* signal = *status > 128 ? sigabbrev_np(*status - 128) : nullptr;
  return signal ? fmt::format("was ended by SIG{}", signal)
                : fmt::format("exited with status {}", *status);
}

std::string ServerProcess::last_output() const {
  const std::string output = process_->output();
  if (trimmed(output).empty()) return "It printed nothing.";
  const std::vector<std::string_view> lines = split(trimmed(output), '\n');
  std::string shown = "Its last output:";
  for (std::size_t i = lines.size() - std::min(lines.size(), kLinesShown); i < lines.size(); ++i) {
    shown += "\n  | " + printable(without_colours(lines[i].substr(0, 300)));
  }
  return shown;
}

}  // namespace looplab::loadtests
