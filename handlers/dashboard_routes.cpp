#include <fmt/format.h>

#include <algorithm>

#include "embedded/dashboard_files.h"
#include "handlers/routes.h"

namespace looplab {
namespace {

std::string_view content_of(std::string_view name) {
  const auto files = embedded::dashboard_files();
  const auto file = std::ranges::find(files, name, &embedded::File::name);
  if (file == files.end()) throw http::Error{404, "the dashboard has no such file"};
  return file->content;
}

std::string page_with_modes() {
  constexpr std::string_view kMarker = "<!-- modes -->";
  std::string choices;
  for (const Mode& mode : modes()) {
    choices += fmt::format(R"(<label class="mode"><input type="radio" name="mode" value="{0}"{1}> )"
                           "<b>{0}</b> <span>{2}</span></label>\n",
                           mode.name, choices.empty() ? " checked" : "", mode.summary);
  }
  std::string page{content_of("index.html")};
  return page.replace(page.find(kMarker), kMarker.size(), choices);
}

http::Reply file_reply(std::string_view name) {
  static const std::string page = page_with_modes();
  http::Reply reply{.constant_body = name == "index.html" ? page : content_of(name),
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
