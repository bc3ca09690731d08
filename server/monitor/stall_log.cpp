#include "server/monitor/stall_log.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <map>

#include "common/json.h"

namespace looplab::monitor {
namespace {

std::string rfc3339(Instant at) {
  const auto wall = std::chrono::system_clock::now() - (Clock::now() - at);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(wall)),
                     wall.time_since_epoch() / 1ms % 1000);
}

}  // namespace

void StallLog::add(const Stall& stall) noexcept {
  last_ended_ = stall.ended();
  history_.add(stall);
}

Wait StallLog::wait_since(Instant arrival, const Stall* ongoing) const {
  Wait wait;
  std::map<RouteId, Duration> by_route;
  const auto add_overlap = [&](const Stall& stall) {
    wait.time += stall.ended() - std::max(arrival, stall.began);
    for (const Share& share : stall.shares) {
      // Work that had ended before the request came did not delay it.
      Duration& caused = by_route[share.route];
      caused += std::clamp<Duration>(share.ended - arrival, 0ms, share.time);
      if (caused > by_route[wait.blocked_by]) wait.blocked_by = share.route;
    }
  };
  if (ongoing && ongoing->ended() > arrival) add_overlap(*ongoing);
  for (auto stall = stalls().rbegin(); stall != stalls().rend(); ++stall) {
    if (stall->ended() <= arrival) break;
    add_overlap(*stall);
  }
  return wait;
}

std::string StallLog::to_json(const RouteNames& names) const {
  std::string json = "{\"stalls\": [";
  for (auto stall = stalls().rbegin(); stall != stalls().rend(); ++stall) {
    json +=
        fmt::format(R"({}  {{"at": "{}", "duration_ms": {:.1f}, "cpu_ms": {:.1f}, "route": {}}})",
                    json.ends_with('[') ? "\n" : ",\n", rfc3339(stall->began),
                    to_ms(stall->duration), to_ms(stall->cpu), blame_json(stall->route, names));
  }
  return json + (json.ends_with('[') ? "]}\n" : "\n]}\n");
}

std::string blame_json(RouteId route, const RouteNames& names) {
  return route == RouteId::not_running ? "null" : json_string(names[route]);
}

}  // namespace looplab::monitor
