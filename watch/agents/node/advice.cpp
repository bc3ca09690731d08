#include "watch/agents/node/advice.h"

#include <utility>

namespace looplab::watch::node {
namespace {

constexpr std::pair<std::string_view, std::string_view> kAdvice[] = {
    {"hash", "Use the same function without Sync, or a worker if the health check reads files."},
    {"bcryptjs",
     "Run it in a worker. Its async form still runs on the loop, 100 ms at a time, and starves new "
     "connections."},
    {"JSON.parse",
     "Limit the document's size, or parse it in a worker. A worker helps only if little comes "
     "back, as copying the result blocks too."},
    {"JSON.stringify",
     "Stringify a page of items at a time, and await setImmediate between pages."},
    {"regex",
     "The pattern repeats a repeat. Rewrite it so that a text can match in only one way: a+, not "
     "(a+)+."},
    {"long text", "Limit the length of the text that the pattern runs on."},
    {"Intl",
     "Make one Intl formatter and use it for every row. Making one is slow, and toLocaleString "
     "with options makes one each time."},
    {"zlib", "Use its asynchronous form, such as zlib.gzip, which runs in the thread pool."},
    {"file", "Use fs.promises, which waits in the thread pool."},
    {"sqlite",
     "The query runs on the loop. Add an index if it scans a table, or run it in a worker."},
    {"child process", "Use exec, execFile or spawn, which do not wait for the child."},
    {"spawn",
     "Starting a child copies this process's page tables, which takes longer the larger it is. "
     "Fork a small helper at start-up, and have that start the children."},
    {"require", "Load the module at start-up, before the server listens."},
    {"stack trace",
     "The first error.stack has to load source maps. Read one at start-up, before the server "
     "listens."},
    {"library",
     "The time is inside the package. If it grows with the input, limit the input's size, or pass "
     "it in pages or as a stream."},
    {"garbage collection",
     "A good part of this is garbage collection, which any line of the function may cause. Keep "
     "fewer objects alive, as in a typed array, and do what work remains in slices."},
    {"heap limit",
     "The heap is near its limit, so garbage is collected again and again. Raise "
     "--max-old-space-size, or keep less in memory."},
    {"many requests",
     "Each is short, but one turn serves every connection. Queue the work, and await setImmediate "
     "before each piece."},
    {"starvation",
     "The work comes in short pieces, but promises and process.nextTick never let the loop turn. "
     "Await setImmediate between the pieces, and queue them if each is a request's."},
    {"loop", "Do the work in slices of a few milliseconds, and await setImmediate between them."},
    {"pool", "Give this work a Worker of its own, so that files and DNS do not queue behind it."},
    {"lookup", "Look the name up once and keep its address, or keep the connections to it open."},
    {"debugger", "A debugger had paused the program here."},
};

}  // namespace

std::string_view advice_for_kind(std::string_view kind) {
  for (const auto& [name, advice] : kAdvice) {
    if (name == kind) return advice;
  }
  return {};
}

std::string_view how_to_get_a_map(const Blocker& blocker) {
  if (blocker.file.find(".next") != std::string::npos)
    return "To see the line, set experimental.serverSourceMaps in next.config.js, and build again.";
  return "To see the line, build with source maps: esbuild's --sourcemap, webpack's devtool: "
         "'source-map' or tsc's --sourceMap. With a loader, set sourceMap in tsconfig.json, and "
         "add --enable-source-maps.";
}

}  // namespace looplab::watch::node
