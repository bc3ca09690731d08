#include "loadtests/client/request.h"

#include <fmt/format.h>

namespace looplab::loadtests {

std::string Request::head(std::size_t body_size) const {
  Headers headers = target.headers;
  headers.erase("Content-Length");
  if (body_size > 0 || method == "POST" || method == "PUT" || method == "PATCH") {
    headers.add({"Content-Length", std::to_string(body_size)});
  }
  std::string bytes = fmt::format("{} {} HTTP/1.1\r\n", method, target.path_and_query);
  for (const auto& [name, value] : headers) bytes += fmt::format("{}: {}\r\n", name, value);
  return bytes + "\r\n";
}

Message Request::to_message() const {
  const bool is_large = body.view().size() > kLargeBody;
  std::string bytes = head(body.view().size()).append(is_large ? "" : body.view());
  return {std::make_shared<const std::string>(std::move(bytes)), method == "HEAD",
          is_large ? body : Body{}};
}

}  // namespace looplab::loadtests
