#include "loadtests/load/graphql.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/url/pct_string_view.hpp>

#include <regex>

#include "common/json.h"
#include "common/text.h"
#include "loadtests/load/traffic.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kLargestRequest = 4 << 20;

// A search box has a `query` too, so it takes a selection in braces.
std::optional<std::string> name_in_document(std::string_view document) {
  static const std::regex start{
      R"(^\s*(?:#[^\n]*\n\s*)*(?:\{\s*[\w.]|fragment\s+\w+\s+on\s|(?:query|mutation|subscription)\b\s*(\w*)\s*[({@]))"};
  const std::string head{document.substr(0, 1000)};
  std::smatch found;
  if (!std::regex_search(head, found, start) || document.find('}') == std::string_view::npos)
    return std::nullopt;
  return found.str(1);
}

// A persisted query has only a hash.
std::optional<std::string> operation_in(const boost::json::object& fields) {
  const auto text = [&](std::string_view key) {
    const boost::json::value* value = fields.if_contains(key);
    return value && value->is_string() ? std::string{value->get_string()} : "";
  };
  const std::optional<std::string> declared = name_in_document(text("query"));
  const std::string name = printable(text("operationName"));
  const auto* extensions = fields.if_contains("extensions");
  const bool is_persisted =
      extensions && boost::json::serialize(*extensions).find("persistedQuery") != std::string::npos;
  if (!declared && !is_persisted) return std::nullopt;
  return name.empty() ? declared.value_or("") : name;
}

boost::json::object fields_of_query(std::string_view path_and_query) {
  boost::json::object fields;
  for (const std::string_view pair :
       split(path_and_query.substr(path_and_query.find('?') + 1), '&')) {
    const std::string value = replace_all(pair.substr(pair.find('=') + 1), "+", " ");
    if (const auto escaped = boost::urls::make_pct_string_view(value))
      fields[pair.substr(0, pair.find('='))] = escaped->decode();
  }
  return fields;
}

std::optional<std::string> operation_by_content(std::string_view path_and_query,
                                                std::string_view body) {
  if (body.empty()) return operation_in(fields_of_query(path_and_query));
  if (body.size() > kLargestRequest) return std::nullopt;
  try {
    const boost::json::value json =
        parse_json(replace_all(without_byte_order_mark(body), kCounter, "1"));
    const bool is_batch = json.is_array() && !json.get_array().empty();
    const boost::json::object* fields = (is_batch ? json.at(0) : json).if_object();
    return fields ? operation_in(*fields) : std::nullopt;
  } catch (const JsonError&) {
    return name_in_document(body);  // as application/graphql has it
  }
}

}  // namespace

// Uploads and persisted queries come in many forms, but nearly always to the usual path.
std::optional<std::string> graphql_operation_of(std::string_view path_and_query,
                                                std::string_view body) {
  const std::string_view path = path_and_query.substr(0, path_and_query.find('?'));
  const bool is_to_usual_path =
      path.ends_with("/graphql") && (!body.empty() || path != path_and_query);
  const std::optional<std::string> operation = operation_by_content(path_and_query, body);
  return !operation && is_to_usual_path ? "" : operation;
}

}  // namespace looplab::loadtests
