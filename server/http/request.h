#pragma once

#include <string>
#include <string_view>

#include "server/http/body.h"
#include "server/http/headers.h"

namespace looplab::http {

struct Request {
  std::string_view path() const { return std::string_view{target}.substr(0, target.find('?')); }

  std::string_view last_segment() const { return path().substr(path().rfind('/') + 1); }

  std::string_view query() const {
    const std::size_t mark = target.find('?');
    return mark == std::string::npos ? "" : std::string_view{target}.substr(mark + 1);
  }

  Body body;
  std::string_view method;
  std::string target;
  Headers headers;
  bool is_http_1_0 = false;
  bool keep_alive = false;
  int socket = -1;  // the descriptor it came on, for a quick handler to ask the kernel about
};

}  // namespace looplab::http
