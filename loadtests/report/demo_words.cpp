#include "loadtests/report/demo_words.h"

#include "loadtests/report/finding_words.h"
#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

// To two digits, which is all that a ratio of two tails is good for.
std::string times(double ratio) {
  if (ratio < 100) return fmt::format("{:.{}f} times", ratio, ratio < 10 ? 1 : 0);
  return fmt::format("about {} times", format_figure(std::stod(fmt::format("{:.2g}", ratio))));
}

std::string peak_memory(const Result& result, std::string_view run) {
  return format_mb(result.find(run)->memory.value_or(Memory{}).peak_mb);
}

}  // namespace

Verdict word_downloads(const Result& result, const DownloadRuns& names) {
  Verdict verdict = word_verdict(result, judge_demo(result));
  if (verdict.outcome != Outcome::measured) return verdict;
  const auto first_byte = [&](std::string_view way) {
    return format_ms(result.find(way)->load.first_byte_p50_ms.value_or(0));
  };
  verdict.headline = fmt::format(
      "With {}, the server's memory peaked at {} sending the reply {}, and at {} "
      "sending it {}. Idle, it has {}.",
      counted(result.find(names.paced)->load.connections, "slow reader"),
      peak_memory(result, names.whole), names.whole, peak_memory(result, names.paced), names.paced,
      peak_memory(result, kIdleRun));
  verdict.findings = {
      fmt::format("Writing pieces without waiting for the client ({}) changed the wait for the "
                  "first byte from {} to {}, and "
                  "memory peaked at {}.",
                  names.unpaced, first_byte(names.whole), first_byte(names.unpaced),
                  peak_memory(result, names.unpaced))};
  return verdict;
}

Verdict word_demo(const Result& result, const DemoRuns& names) {
  Verdict verdict = word_verdict(result, judge_demo(result));
  if (verdict.outcome != Outcome::measured) return verdict;
  const auto p99 = [&](std::string_view mode) { return result.find(mode)->health.p99_ms; };
  const auto ready = [&](std::string_view mode) { return result.find(mode)->ready.p50_ms; };
  verdict.headline = fmt::format(
      "With the job on the loop, health p99 was {}: {} the {} with the same job on "
      "worker threads.",
      format_ms(p99(names.sync)), times(p99(names.sync) / p99(names.worker)),
      format_ms(p99(names.worker)));
  verdict.findings = {
      fmt::format("Awaiting between steps ({}) left it at {}; yielding to I/O between them ({}) "
                  "made it {}.",
                  names.microtask, format_ms(p99(names.microtask)), names.sliced,
                  format_ms(p99(names.sliced))),
      fmt::format(
          "In libuv's shared pool it was {}, while /ready, whose file read shares that pool, "
          "typically took {} against {} with {}.",
          format_ms(p99(names.pool)), format_ms(ready(names.pool)), format_ms(ready(names.worker)),
          names.worker),
  };
  if (result.find(names.stream)) {
    verdict.findings.push_back(
        fmt::format("Parsing each body as it arrived ({}) made it {}, and memory peaked at {} "
                    "against {} with {}.",
                    names.stream, format_ms(p99(names.stream)), peak_memory(result, names.stream),
                    peak_memory(result, names.worker), names.worker));
  }
  return verdict;
}

}  // namespace looplab::loadtests
