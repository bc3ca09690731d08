#include "embedded/dashboard_html.h"
#include "handlers/routes.h"

namespace looplab {

void add_dashboard_route(http::Router& router) {
  router.add({.path = "/", .reply_now = [](const http::Request&) {
                return http::Reply{.body = std::string{embedded::dashboard_html()}};
              }});
}

}  // namespace looplab
