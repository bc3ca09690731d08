#include <fmt/format.h>

#include "dashboard/pages.h"
#include "handlers/routes.h"
#include "server/loop/shared_pool.h"

namespace looplab {
namespace {

std::string page_with_modes(std::size_t max_waiting) {
  std::string choices;
  for (const Mode& mode : modes()) {
    choices += fmt::format(R"(<label class="mode"><input type="radio" name="mode" value="{0}"{1}> )"
                           "<b>{0}</b> <span>{2}</span></label>\n",
                           mode.name, choices.empty() ? " checked" : "", mode.summary);
  }
  // Enough to fill the pool, with some left to queue, if every mode would admit that many.
  const std::size_t most = std::clamp<std::size_t>(max_waiting, 1, kMaxCopies);
  return dashboard::live_page(choices, std::min(shared_pool_size() + 2, most));
}

http::Reply file_reply(std::string_view name, std::string_view page) {
  const auto content = name == "index.html" ? page : dashboard::file_named(name);
  if (!content) throw http::Error{404, "the dashboard has no such file"};
  http::Reply reply{.constant_body = *content,
                    .content_type = name.ends_with(".js")    ? "text/javascript; charset=utf-8"
                                    : name.ends_with(".css") ? "text/css; charset=utf-8"
                                                             : "text/html; charset=utf-8"};
  // Nothing from elsewhere, and no other site may frame the page to get its button pressed.
  reply.add_header("Content-Security-Policy",
                   "default-src 'self'; img-src data:; frame-ancestors 'none'");
  return reply;
}

}  // namespace

void add_dashboard_routes(http::Router& router, std::size_t max_waiting) {
  const std::string page = page_with_modes(max_waiting);
  router.add({
      .path = "/",
      .reply_now = [page](const http::Request&) { return file_reply("index.html", page); },
  });
  router.add({
      .path = "/assets/{name}",
      .reply_now =
          [page](const http::Request& request) { return file_reply(request.last_segment(), page); },
  });
}

}  // namespace looplab
