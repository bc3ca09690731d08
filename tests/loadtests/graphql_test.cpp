#include "loadtests/load/graphql.h"

#include <gtest/gtest.h>

#include "loadtests/client/graphql_errors.h"

namespace looplab::loadtests {
namespace {

TEST(Graphql, KnowsAnOperationAndItsName) {
  EXPECT_EQ(graphql_operation_of("/", R"({"query":"mutation Login { login }"})"), "Login");
  EXPECT_EQ(
      graphql_operation_of("/", R"([{"operationName":"B","query":"query A {a} query B {b}"}])"),
      "B");
  EXPECT_EQ(graphql_operation_of("/", R"({"query":"{ me { id } }","variables":{"a":{{n}}}})"), "");
  EXPECT_EQ(graphql_operation_of("/?query=query+Me%7Bme%7D", ""), "Me");
  EXPECT_EQ(graphql_operation_of("/", R"({"extensions":{"persistedQuery":{}}})"), "");
  EXPECT_EQ(graphql_operation_of("/graphql", "--an upload"), "");
  EXPECT_EQ(graphql_operation_of("/search?query=query+planner", ""), std::nullopt);
  EXPECT_EQ(graphql_operation_of("/search", R"({"query":{"match_all":{}}})"), std::nullopt);
}

TEST(Graphql, FindsOnlyTheRepliesOwnErrorsHoweverItIsSplit) {
  for (const auto& [reply, has_errors] :
       {std::pair{std::string{R"({"data":null, "errors" : [ {"message":"no"}]})"}, true},
        {R"([{"data":{}},{"errors":[{}]}])", true},
        {R"({"data":{"a":"\"}"},"errors":[{}]})", true},
        {R"({"data":{"errors":[{}]}})", false},
        {R"({"errors":[],"data":"errors:[x"})", false},
        {R"({"errors":null})", false}}) {
    for (std::size_t cut = 0; cut < reply.size(); ++cut) {
      GraphqlErrorFinder finder;
      finder.add(reply.substr(0, cut));
      EXPECT_EQ(finder.add(reply.substr(cut)), has_errors) << reply;
    }
  }
}

}  // namespace
}  // namespace looplab::loadtests
