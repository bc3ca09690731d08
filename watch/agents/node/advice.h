#pragma once

#include <string_view>

#include "watch/blocking.h"

namespace looplab::watch::node {

// What to do about a kind of blocker, or nothing. tests/watch/kinds.test.js applies each piece.
std::string_view advice_for_kind(std::string_view kind);

// For a blocker that has no line for want of a source map.
std::string_view how_to_get_a_map(const Blocker& blocker);

}  // namespace looplab::watch::node
