#pragma once

#include <optional>
#include <string>

namespace looplab::loadtests {

// Nothing unless it is a GraphQL request, and empty if its operation has no name.
std::optional<std::string> graphql_operation_of(std::string_view path_and_query,
                                                std::string_view body);

}  // namespace looplab::loadtests
