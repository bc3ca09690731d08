#include "loadtests/report/blocker_words.h"

#include "loadtests/results/wording.h"

namespace looplab::loadtests {

std::string format_span(double ms) {
  if (ms < 999.5) return fmt::format("{:.0f} ms", ms);
  return fmt::format("{:g} s", std::round(ms / 100) / 10);
}

std::string describe_pool(const watch::Pool& pool) {
  const std::string name =
      pool.name == "ThreadPoolExecutor" ? "a " + pool.name : pool.name + "'s pool";
  return fmt::format("{} of {}", name, counted(pool.threads, "thread"));
}

std::string name_of_cause(std::optional<threads::Cause> cause) {
  constexpr const char* kNames[] = {"computing", "blocking call", "waiting for a CPU", "loop free"};
  return cause ? kNames[static_cast<int>(*cause)] : "cause not known";
}

std::string place_of(const Blocker& blocker) {
  if (blocker.file.empty()) return "";
  std::string place = blocker.file;
  if (blocker.line > 0) place += fmt::format(":{}", blocker.line);
  if (blocker.file_is_missing) place += " (no such file here)";
  if (blocker.line == 0 && blocker.function_line > 0)
    place += fmt::format(", in the function at line {}", blocker.function_line);
  return place;
}

std::string call_of(const Blocker& blocker) {
  constexpr std::string_view kNode = "node:";
  const std::string& library = blocker.library;
  if (library.empty() || blocker.call.empty()) return library + blocker.call;
  if (blocker.call.starts_with(library + '.')) return blocker.call;
  if (library.starts_with(kNode)) return library.substr(kNode.size()) + '.' + blocker.call;
  return library + ' ' + blocker.call;
}

std::string describe_blocker(const Blocker& blocker) {
  if (blocker.file.empty()) return blocker.function;
  const std::string call = call_of(blocker);
  return fmt::format("{} ({}{}{})", blocker.function, place_of(blocker), call.empty() ? "" : ", ",
                     call);
}

std::string describe_main_blocker(const watch::StallEntry& stall) {
  return stall.blockers.empty() ? "no line" : describe_blocker(stall.blockers.front());
}

std::string describe_extent(const Blocking& blocking) {
  const bool is_one_loop = blocking.processes <= 1;
  const double starved_ms = blocking.waiting_for_cpu_ms;
  const std::string starved =
      starved_ms == 0
          ? ""
          : fmt::format(
                ". {} the process was stopped or waiting for a CPU, and no line is to blame",
                starved_ms < blocking.blocked_ms ? "For " + format_span(starved_ms) + " of that"
                                                 : "All that time");
  return fmt::format(
      "for {}{}, in {}{}{}", format_span(blocking.blocked_ms),
      is_one_loop && blocking.watched_ms > 0 ? " of " + format_span(blocking.watched_ms) : "",
      counted(blocking.stalls, "stall"),
      is_one_loop ? "" : fmt::format(" of {} processes", blocking.processes), starved);
}

}  // namespace looplab::loadtests
