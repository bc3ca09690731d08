#pragma once

#include <optional>

#include "server/http/server_state.h"

namespace looplab::http {

// Why `route` cannot take this request now, if it cannot. Only the request's head is needed.
std::optional<Reply> refusal_of(const Request& request, const Route& route,
                                const ServerState& server);

Reply shutdown_refusal();
Error head_timeout_error(const Limits& limits);
Error body_timeout_error(const Limits& limits);

}  // namespace looplab::http
