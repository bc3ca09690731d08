#include "loadtests/report/cause_words.h"

#include <fmt/format.h>

namespace looplab::loadtests {
namespace {

using namespace threads;

// By Activity.
constexpr std::string_view kActivities[] = {
    "computing",
    "asleep in a blocking call: a sleep",
    "asleep in a blocking call: a wait for a lock or for another thread",
    "asleep in a blocking call: a wait for a child process",
    "asleep in a blocking call on a socket",
    "asleep in a blocking call on a pipe",
    "asleep in a blocking call on a socket or a pipe",
    "in a blocking call on a file",
    "asleep in a blocking call",
    "waiting for a CPU",
    "throttled by its CPU limit",
    "stopped, as by a signal or a debugger",
    "free",
};
static_assert(std::size(kActivities) == std::size(kActivityNames));

// By Obstacle.
constexpr std::string_view kObstacles[] = {
    "",
    "the server is on another machine. Run looplab there to find out",
    ("looplab may not read the server's process. Run it as the server's user, or as root, and in a "
     "container's case give --pid"),
    ("no single thread of the server was seen to run an event loop. If it is behind a proxy or in "
     "a container, give its --pid; otherwise try the profiler of its language"),
    "no probe reached the process that was sampled. Give --pid the one that answers them",
};

constexpr double kShareWorthTelling = 0.25;

std::string_view words_for(const TimeSpent& time, Cause cause) {
  return kActivities[static_cast<std::size_t>(time.main_activity(cause))];
}

}  // namespace

std::string describe_cause(const LoopSamples& loop) {
  const std::optional<Cause> main = loop.time.main_cause();
  if (!main && loop.obstacle == Obstacle::none) return "";
  if (!main) {
    return fmt::format("Why health waited is not known, as {}.",
                       kObstacles[static_cast<std::size_t>(loop.obstacle)]);
  }
  const double main_ms = loop.time.ms_on(*main);
  std::string others;
  for (const Cause cause :
       {Cause::computing, Cause::blocking_call, Cause::waiting_for_cpu, Cause::loop_free}) {
    const double share = loop.time.ms_on(cause) / loop.time.total_ms();
    if (cause != main && share >= kShareWorthTelling)
      others += fmt::format(", and for {:.0f}% {}", 100 * share, words_for(loop.time, cause));
  }
  const std::string main_share = others.empty() ? ""
                                                : fmt::format("for {:.0f}% of the time ",
                                                              100 * main_ms / loop.time.total_ms());
  return fmt::format(
      "While health waited, the loop of {} was {}{}{}.{}",
      loop.program.empty() ? "the server" : loop.program, main_share, words_for(loop.time, *main),
      others,
      main != Cause::loop_free
          ? ""
          : " So the check waits for something else, such as a full pool, a lock or a database. If "
            "that loop is a proxy's, give --pid the process behind it.");
}

}  // namespace looplab::loadtests
