#pragma once

#include <string_view>

namespace looplab::loadtests {

// What to do about a kind of blocker, or nothing. tests/watch/kinds.test.js applies each piece.
std::string_view advice_for_kind(std::string_view kind);

}  // namespace looplab::loadtests
