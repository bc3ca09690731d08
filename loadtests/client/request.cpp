#include "loadtests/client/request.h"

#include <fmt/format.h>

namespace looplab::loadtests {

Message Request::to_message() const {
  Headers headers = target.headers;
  headers.erase("Content-Length");
  if (!body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
    headers.add({"Content-Length", std::to_string(body.size())});
  }
  std::string bytes = fmt::format("{} {} HTTP/1.1\r\n", method, target.path_and_query);
  for (const auto& [name, value] : headers) bytes += fmt::format("{}: {}\r\n", name, value);
  bytes.append("\r\n").append(body);
  return {std::make_shared<const std::string>(std::move(bytes)), method == "HEAD"};
}

}  // namespace looplab::loadtests
