#include "watch/request_names.h"

#include <gtest/gtest.h>

namespace looplab::watch {
namespace {

TEST(RequestNames, MaskIdsAndTokensAndKeepWords) {
  for (const char* secret :
       {"42", "user42", "QwErTyUi", "aBcdEfgHijKlmnOpqRs", "550e8400-e29b-41d4-a716-446655440000",
        "507f1f77bcf86cd799439011", "bob%40example.com", "bob@example.com", "sk_live_hXkQWErtYpLm",
        "eyJhbGci.eyJzdWIi.SflKxwRJ", "page;jsessionid=abc", "qwhdkslaoeirutyznxb"})
    EXPECT_EQ(RequestNames{}.name_of({"GET", std::string{"/a/"} + secret}), "GET /a/:id") << secret;
  for (const std::string path : {"/", "/api/v2/reset-password", "/trpc/user.getById",
                                 "/.well-known/jwks.json", "/oauth2/sign_in"})
    EXPECT_EQ(RequestNames{}.name_of({"GET", path}), "GET " + path);
}

TEST(RequestNames, ChooseTheRouteThatARouterWould) {
  RequestNames names;
  for (const char* route : {"/users/:name", "/users/me", "/users/*", "/users", "/files/v:version",
                            "/f/:id(^\\d+)", "/f/:name.png"})
    names.add_route({.method = "GET", .pattern = route});
  names.add_route({.method = "POST", .pattern = "/users/alice"});
  for (const auto& [path, name] : {std::pair{"/users/me", "GET /users/me"},
                                   {"/users/alice", "GET /users/:name"},
                                   {"/users/alice/hats", "GET /users/*"},
                                   {"/users", "GET /users"},
                                   {"/files/v12", "GET /files/v:version"},
                                   {"/f/7.png", "GET /f/:id"},
                                   {"/other/12", "GET /other/:id"}})
    EXPECT_EQ(names.name_of({"GET", path}), name);
}

TEST(RequestNames, SeveralRequestsShareANameOnlyIfAllHaveIt) {
  EXPECT_EQ(RequestNames{}.shared_name({{"GET", "/a/1"}, {"GET", "/a/2"}}), "GET /a/:id");
  EXPECT_EQ(RequestNames{}.shared_name({{"GET", "/a/1"}, {"PUT", "/a/1"}}), "");
}

}  // namespace
}  // namespace looplab::watch
