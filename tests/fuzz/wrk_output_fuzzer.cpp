// Whatever `compare` accepts, wrk output or a result file, is no different from itself.

#include <stdexcept>

#include "loadtests/report/comparison_report.h"
#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace looplab;
  using namespace looplab::loadtests;
  Comparable side;
  try {
    side = comparable_from_text(as_text(data, size));
  } catch (const std::runtime_error&) {
    return 0;
  }
  const Comparison comparison = compare(side, side);
  require(comparison.conclusion.answer != Answer::improved &&
          comparison.conclusion.answer != Answer::regression);
  require(!comparison_report(comparison).to_text().empty());
  return 0;
}
