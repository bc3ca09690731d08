#pragma once

#include <cstddef>
#include <span>
#include <stop_token>

#include "server/loop/task.h"

// libuv's thread pool: one per process, shared by every loop and by all file I/O.
//
// Requesting `stop`, on the loop's thread, withdraws work that is still queued. Work that has
// begun runs on. Either way the completion comes exactly once, in the poll phase.

namespace looplab {

// The number of threads libuv starts: UV_THREADPOOL_SIZE, or 4.
std::size_t shared_pool_size();

// libuv starts the threads at their first use, and aborts if it has no memory for them by then.
// This starts them now, or throws.
void start_shared_pool(Loop& loop);

// Runs `work` on a pool thread, and rethrows what it throws.
Task<> run_in_shared_pool(Loop& loop, Callback work, std::stop_token stop);

// Reads from the start of an open file. `done` gets the byte count or a negative libuv error.
void read_file(Loop& loop, int file, std::span<char> into, const std::stop_token& stop,
               std::function<void(ssize_t result)> done);

}  // namespace looplab
