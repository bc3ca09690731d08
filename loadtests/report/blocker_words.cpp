#include "loadtests/report/blocker_words.h"

#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

std::string format_span(double ms) {
  if (ms < 999.5) return fmt::format("{:.0f} ms", ms);
  return fmt::format("{:g} s", std::round(ms / 100) / 10);
}

}  // namespace

std::string place_of(const Blocker& blocker) {
  return blocker.file.empty() ? "" : fmt::format("{}:{}", blocker.file, blocker.line);
}

std::string call_of(const Blocker& blocker) {
  constexpr std::string_view kNode = "node:";
  const std::string& library = blocker.library;
  if (library.empty() || blocker.call.empty()) return library + blocker.call;
  if (library.starts_with(kNode)) return library.substr(kNode.size()) + '.' + blocker.call;
  return library + ' ' + blocker.call;
}

std::string describe_blocker(const Blocker& blocker) {
  if (blocker.file.empty()) return blocker.function;
  const std::string call = call_of(blocker);
  return fmt::format("{} ({}{}{})", blocker.function, place_of(blocker), call.empty() ? "" : ", ",
                     call);
}

std::string describe_extent(const Blocking& blocking) {
  const bool is_one_loop = blocking.processes <= 1;
  return fmt::format(
      "for {}{}, in {}{}", format_span(blocking.blocked_ms),
      is_one_loop && blocking.watched_ms > 0 ? " of " + format_span(blocking.watched_ms) : "",
      counted(blocking.stalls, "stall"),
      is_one_loop ? "" : fmt::format(" of {} processes", blocking.processes));
}

}  // namespace looplab::loadtests
