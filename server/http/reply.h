#pragma once

#include <string>
#include <string_view>

#include "server/http/error.h"
#include "server/http/request.h"
#include "server/net/socket.h"

namespace looplab::http {

struct Reply {
  // `value` is the server's own text, never a client's.
  void add_header(std::string_view name, std::string_view value);

  std::string_view content() const { return body.empty() ? constant_body : body; }

  int status = 200;
  std::string body;
  std::string_view constant_body;  // in place of `body`, for text that needs no copy
  std::string_view content_type = "application/json";
  std::string extra_headers;
};

// {"error": message}
Reply error_reply(int status, std::string_view message);

// Call it in a catch block: an Error keeps its status, bad JSON is a 400, a lack of memory
// is a 503, and the rest are 500s.
Reply reply_to_current_exception() noexcept;

// How a reply is framed depends on the request that it answers.
struct ReplyFraming {
  static ReplyFraming of(const Request& request) {
    return {request.method == "HEAD", request.is_http_1_0, request.keep_alive};
  }

  bool head_only = false;
  bool is_http_1_0 = false;
  bool keep_alive = false;
};

// Cork the socket first. A 503 also says when to try again.
void write_reply(Socket& socket, const Reply& reply, ReplyFraming framing) noexcept;
void write_reply_head(Socket& socket, const Reply& reply, std::uint64_t length,
                      ReplyFraming framing) noexcept;

}  // namespace looplab::http
