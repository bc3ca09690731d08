#include <algorithm>

#include "embedded/dashboard_files.h"
#include "handlers/routes.h"

namespace looplab {
namespace {

http::Reply file_reply(std::string_view name) {
  const auto files = embedded::dashboard_files();
  const auto file = std::ranges::find(files, name, &embedded::File::name);
  if (file == files.end()) return http::error_reply(404, "the dashboard has no such file");
  http::Reply reply{.body = std::string{file->content},
                    .content_type = name.ends_with(".js")    ? "text/javascript; charset=utf-8"
                                    : name.ends_with(".css") ? "text/css; charset=utf-8"
                                                             : "text/html; charset=utf-8"};
  // Nothing from elsewhere, and no other site may frame the page to get its button pressed.
  reply.add_header("Content-Security-Policy",
                   "default-src 'self'; img-src data:; frame-ancestors 'none'");
  return reply;
}

}  // namespace

void add_dashboard_routes(http::Router& router) {
  router.add({
      .path = "/",
      .reply_now = [](const http::Request&) { return file_reply("index.html"); },
  });
  router.add({
      .path = "/assets/{name}",
      .reply_now = [](const http::Request& request) { return file_reply(request.last_segment()); },
  });
}

}  // namespace looplab
