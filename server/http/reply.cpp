#include "server/http/reply.h"

#include <fmt/format.h>

#include <ctime>
#include <new>

#include "common/json.h"

namespace looplab::http {
namespace {

std::string_view reason_phrase(int status) {
  switch (status) {
    // clang-format off
    case 200: return "OK";
    case 400: return "Bad Request";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 408: return "Request Timeout";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 417: return "Expectation Failed";
    case 431: return "Request Header Fields Too Large";
    case 500: return "Internal Server Error";
    case 501: return "Not Implemented";
    case 503: return "Service Unavailable";
    case 505: return "HTTP Version Not Supported";
    default: return "";  // the phrase is optional
      // clang-format on
  }
}

// Formatted once a second rather than once a reply.
std::string_view http_date() {
  thread_local std::time_t formatted_at = 0;
  thread_local char text[sizeof "Sun, 06 Nov 1994 08:49:37 GMT"];
  const std::time_t now = std::time(nullptr);
  if (std::exchange(formatted_at, now) != now) {
    std::tm parts{};
    std::strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
  }
  return {text, sizeof text - 1};
}

Reply describe_current_exception() {
  try {
    throw;
  } catch (const Error& refusal) {
    return error_reply(refusal.status, refusal.what());
  } catch (const JsonError& bad) {
    return {400, fmt::format("{{\"error\": {}, \"offset\": {}}}\n", json_string(bad.what()),
                             bad.offset)};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& failure) {
    return error_reply(500, fmt::format("the server failed at this request: {}", failure.what()));
  } catch (...) {
    return error_reply(500, "the server failed at this request");
  }
}

}  // namespace

void Reply::add_header(std::string_view name, std::string_view value) {
  extra_headers += fmt::format("{}: {}\r\n", name, value);
}

Reply error_reply(int status, std::string_view message) {
  return {status, fmt::format("{{\"error\": {}}}\n", json_string(message))};
}

Reply reply_to_current_exception() noexcept {
  try {
    return describe_current_exception();
  } catch (const std::bad_alloc&) {
    return {.status = 503,
            .constant_body =
                "{\"error\": \"the server is out of memory; try again shortly, or "
                "send a smaller body\"}\n"};
  }
}

void write_reply(Socket& socket, const Reply& reply, ReplyFraming framing) noexcept {
  const auto write = [&socket](const auto&... pieces) { (socket.write(pieces), ...); };
  write("HTTP/1.1 ", fmt::format_int{reply.status}.c_str(), " ", reason_phrase(reply.status),
        "\r\nDate: ", http_date(),
        "\r\nCache-Control: no-store\r\nContent-Type: ", reply.content_type,
        "\r\nContent-Length: ", fmt::format_int{reply.content().size()}.c_str(), "\r\n",
        reply.extra_headers);
  if (reply.status == 503) write("Retry-After: 1\r\n");
  if (!framing.keep_alive) {
    write("Connection: close\r\n");
  } else if (framing.is_http_1_0) {
    write("Connection: keep-alive\r\n");
  }
  write("\r\n");
  if (!framing.head_only) write(reply.content());
}

}  // namespace looplab::http
