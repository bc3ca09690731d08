#include "loadtests/measure/server_process.h"

#include <fmt/format.h>

#include "common/interrupt.h"
#include "common/text.h"
#include "loadtests/load/secrets.h"
#include "loadtests/measure/health_check.h"

namespace looplab::loadtests {
namespace {

constexpr Duration kTimeToShutDown = 3s;
constexpr Duration kTimeToMountRoutes = 5s;
constexpr std::size_t kLinesShown = 20;
constexpr std::size_t kBytesShown = 16 * 1024;

}  // namespace

ServerProcess::ServerProcess(const std::vector<std::string>& command,
                             const std::map<std::string, std::string>& environment,
                             const Plan& plan, Duration time_to_start)
    : workloads_{plan.workloads} {
  for (const Workload& workload : plan.workloads) {
    Target target = workload.health;
    if (!is_listening(target)) continue;
    throw std::runtime_error{fmt::format(
        "something already listens at {}, and would be measured in place of the command; stop it",
        target.origin())};
  }
  process_.emplace(command, ChildProcess::Options{environment, kTimeToShutDown});
  const Instant deadline = Clock::now() + time_to_start;
  for (const Workload& workload : plan.workloads) wait_for_health(workload.health, deadline);
}

void ServerProcess::wait_for_health(Target target, Instant deadline) const {
  std::optional<Instant> listening_since;
  for (;;) {
    if (!listening_since && is_listening(target)) listening_since = Clock::now();
    const int status = listening_since ? status_of_health(target) : 0;
    // An app may listen before it has its routes. A 404 that lasts is for the caller to explain.
    if (is_success(status) ||
        (status / 100 == 4 && Clock::now() > *listening_since + kTimeToMountRoutes))
      return;
    if (was_interrupted()) throw Interrupted{};
    if (const auto ending = how_it_ended()) {
      throw ServerDidNotStart{
          fmt::format("the server {} before {} answered", *ending, target.without_secrets()),
          last_output()};
    }
    if (Clock::now() > deadline) {
      throw ServerDidNotStart{
          target.without_secrets() +
              " did not pass in time; check its scheme and port, or raise --start-timeout",
          last_output()};
    }
    std::this_thread::sleep_for(50ms);
  }
}

std::optional<std::string> ServerProcess::how_it_ended(Duration wait) const {
  for (const Instant end = Clock::now() + wait; !process_->exit_status() && Clock::now() < end;) {
    std::this_thread::sleep_for(10ms);
  }
  const std::optional<int> status = process_->exit_status();
  return status ? std::optional{describe_ending(*status)} : std::nullopt;
}

std::string ServerProcess::last_output() const {
  std::vector<Request> requests;
  for (const Workload& workload : workloads_) {
    for (const Route& route : workload.routes) requests.push_back(route.with_secrets());
    requests.push_back({workload.health});
  }
  const std::string all = without_colours(process_->output());
  const std::string output =
      without_secrets(all.substr(all.size() - std::min(all.size(), kBytesShown)), requests);
  if (trimmed(output).empty()) return "It printed nothing.";
  const std::vector<std::string_view> lines = split(trimmed(output), '\n');
  std::string shown = "Its last output:";
  for (std::size_t i = lines.size() - std::min(lines.size(), kLinesShown); i < lines.size(); ++i) {
    shown += "\n  | " + printable(lines[i].substr(0, 300));
  }
  return shown;
}

}  // namespace looplab::loadtests
