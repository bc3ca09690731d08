#pragma once

#include <string_view>

// The kinds of blocker in Python, and what to do about each. tests/watch/python.test.js applies
// every piece of advice.

namespace looplab::watch::python {

// Each gives nothing for what it does not know.
std::string_view kind_of_library(std::string_view library, std::string_view path);
std::string_view kind_of_call(std::string_view call, bool is_asleep);  // of one into native code
bool lets_go_of_gil(std::string_view kind);
std::string_view advice_for_kind(std::string_view kind);

}  // namespace looplab::watch::python
