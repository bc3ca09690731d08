#pragma once

#include <span>

#include "loadtests/client/request.h"

namespace looplab::loadtests {

// Requests hold what no output may: the values in their queries, their bodies and most headers. A
// server's own words, in a reply or in its log, may repeat any of them.
//
// Gives `text` with *** for each such value, for each word of one, since the server may have
// escaped or cut it, and for any word that looks like a token.
std::string without_secrets(std::string_view text, std::span<const Request> requests);

}  // namespace looplab::loadtests
