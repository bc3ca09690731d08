#include "watch/agents/node/advice.h"

#include <utility>

namespace looplab::loadtests {
namespace {

// A path after "See:" is a route of `looplab serve` that shows the fix, or its trap.
constexpr std::pair<std::string_view, std::string_view> kAdvice[] = {
    {"hash",
     "Use the same function without Sync, or a worker if the health check reads "
     "files. See: /pbkdf2/pool"},
    {"bcryptjs",
     "Run it in a worker. Its async form still runs on the loop, 100 ms at a time, and starves new "
     "connections. See: /pbkdf2/worker"},
    {"JSON.parse",
     "Limit the document's size, or parse it in a worker. A worker helps only if little comes "
     "back, as copying the result blocks too. See: /json/worker"},
    {"JSON.stringify",
     "Stringify a page of items at a time, and await setImmediate between pages. See: "
     "/json/sliced"},
    {"regex", "Rewrite the pattern so that a text can match in only one way: a+, not (a+)+."},
    {"zlib", "Use its asynchronous form, such as zlib.gzip, which runs in the thread pool."},
    {"file", "Use fs.promises, which waits in the thread pool. See: /file/pool"},
    {"child process", "Use exec, execFile or spawn, which do not wait for the child."},
    {"require", "Load the module at start-up, before the server listens."},
    {"garbage collection",
     "A good part of this is garbage collection, which any line of the function may cause. Keep "
     "fewer objects alive, as in a typed array, and do what work remains in slices."},
    {"many requests",
     "Each is short, but one turn serves every connection. Queue the work, and await setImmediate "
     "before each piece."},
    {"starvation",
     "Promises and process.nextTick never let the loop turn. Await setImmediate from "
     "node:timers/promises between steps. See: /spin/microtask"},
    {"loop",
     "Do the work in slices of a few milliseconds, and await setImmediate between them. See: "
     "/spin/sliced"},
};

}  // namespace

std::string_view advice_for_kind(std::string_view kind) {
  for (const auto& [name, advice] : kAdvice) {
    if (name == kind) return advice;
  }
  return {};
}

}  // namespace looplab::loadtests
