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

// A head up to its content type, formatted again only when the status or the date has changed.
std::string_view opening_lines(int status) {
  thread_local char text[160];
  thread_local std::string_view lines;
  thread_local std::pair<int, std::time_t> formatted_for;
  const std::pair wanted{status, std::time(nullptr)};
  if (std::exchange(formatted_for, wanted) == wanted) return lines;

  char date[sizeof "Sun, 06 Nov 1994 08:49:37 GMT"];
  std::tm parts{};
  std::strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&wanted.second, &parts));
  return lines = {
             +text,
             fmt::format_to(
                 +text, "HTTP/1.1 {} {}\r\nDate: {}\r\nCache-Control: no-store\r\nContent-Type: ",
                 status, reason_phrase(status), date)};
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
  extra_headers += fmt::format("\r\n{}: {}", name, value);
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

void write_reply_head(Socket& socket, const Reply& reply, std::uint64_t length,
                      ReplyFraming framing) noexcept {
  const fmt::format_int digits{length};
  socket.write(opening_lines(reply.status));
  socket.write(reply.content_type);
  socket.write("\r\nContent-Length: ");
  socket.write({digits.data(), digits.size()});
  if (reply.status == 503) socket.write("\r\nRetry-After: 1");
  if (!framing.keep_alive) {
    socket.write("\r\nConnection: close");
  } else if (framing.is_http_1_0) {
    socket.write("\r\nConnection: keep-alive");
  }
  socket.write(reply.extra_headers);
  socket.write("\r\n\r\n");
}

void write_reply(Socket& socket, const Reply& reply, ReplyFraming framing) noexcept {
  write_reply_head(socket, reply, reply.content().size(), framing);
  if (!framing.head_only) socket.write(reply.content());
}

}  // namespace looplab::http
