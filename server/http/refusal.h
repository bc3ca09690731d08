#pragma once

#include <optional>

#include "server/http/server_state.h"

namespace looplab::http {

// Why `route` cannot take this request now, if it cannot. Only the request's head is needed.
std::optional<Reply> refusal_of(const Request& request, const Route& route,
                                const ServerState& server);

Reply shutdown_refusal();
Reply timeout_refusal(std::string_view what_was_late, const Limit<Duration>& limit);

}  // namespace looplab::http
