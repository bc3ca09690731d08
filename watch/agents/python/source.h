#pragma once

#include "watch/code.h"

// What Python's paths and source text say.

namespace looplab::watch::python {

SourceFile source_file(const std::string& path);

// As they are written, such as "time.sleep" or "cursor.execute", in the order in which they end.
std::vector<std::string> calls_in(std::string_view code);

// The call that a frame is in. Python 3.10 tells only its line, which may have several.
std::vector<std::string> calls_at(const Frame& frame, const SourceText& text);

// What `to_thread` or the like is given to run on this line, if it is one of them.
std::string function_handed_over(const Frame& frame, const SourceText& text);

// Whether the frame is within a `for` or `while` that has an `await` in it.
bool is_in_awaiting_loop(const Frame& frame, const SourceText& text);

}  // namespace looplab::watch::python
