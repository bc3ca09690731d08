#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <map>

#include "common/text.h"
#include "loadtests/import/schema.h"
#include "loadtests/load/traffic.h"

namespace looplab::loadtests {
namespace {

namespace json = boost::json;

constexpr std::string_view kMethods[] = {"GET",   "HEAD",   "POST",   "PUT",
                                         "PATCH", "DELETE", "OPTIONS"};

// The path of the first server, which is all that is taken from it.
std::string base_path_of(const json::value& document) {
  const json::array& servers = items_of(field_of(document, "servers"));
  if (servers.empty()) return "";
  std::string url = text_of(field_of(servers[0], "url"));
  for (const auto& [name, variable] : entries_of(field_of(servers[0], "variables")))
    url = replace_all(url, fmt::format("{{{}}}", std::string_view{name}),
                      text_of(field_of(variable, "default")));
  const std::size_t host = url.find("//");
  url.erase(0, host == std::string::npos ? 0 : std::min(url.find('/', host + 2), url.size()));
  if (url.ends_with('/')) url.pop_back();
  return url;
}

class Operation {
 public:
  Operation(const json::value& document, std::string method, std::string path)
      : document_{document}, examples_{document}, request_{std::move(method), std::move(path)} {}

  ImportedRequest to_request(const json::value& path_item, const json::value& operation) {
    const std::string name = request_.method + ' ' + request_.path_and_query;
    std::map<std::string, const json::value*> parameters;  // the operation's replace the path's
    for (const json::value* holder : {&path_item, &operation}) {
      for (const json::value& each : items_of(field_of(*holder, "parameters"))) {
        const json::value& parameter = examples_.resolved(each);
        parameters[text_of(field_of(parameter, "in")) + text_of(field_of(parameter, "name"))] =
            &parameter;
      }
    }
    add_credentials(operation);
    for (const auto& [key, parameter] : parameters) add_parameter(*parameter);
    add_body(field_of(examples_.resolved(field_of(operation, "requestBody")), "content"));
    if (const std::set<std::string> guesses = examples_.take_guesses(); !guesses.empty())
      request_.comments.push_back(
          fmt::format("Fill in {}: the document has no example.", fmt::join(guesses, ", ")));
    request_.is_held_back = request_.path_and_query.find_first_of("{*") != std::string::npos;
    if (request_.is_held_back)
      request_.comments.emplace_back(
          "Fill in the open parts of its path: the document does not describe them.");
    add_expectations(entries_of(field_of(operation, "responses")));
    request_.comments.push_back("@name " + name);
    if (!query_.empty()) request_.path_and_query += fmt::format("?{}", fmt::join(query_, "&"));
    return std::move(request_);
  }

 private:
  void place(const std::string& where, const std::string& name, const json::value& value) {
    if (where == "query" && value.is_array()) {
      for (const json::value& item : value.get_array()) place(where, name, item);
      return;
    }
    const std::string text = text_of(value);
    std::string& path = request_.path_and_query;
    if (where == "path") path = replace_all(path, '{' + name + '}', url_encoded(text));
    if (where == "query") query_.push_back(url_encoded(name) + '=' + url_encoded(text));
    if (where == "header") request_.add("-H", printable(name + ": " + text));
    if (where == "cookie") request_.add("-b", printable(name + '=' + text));
  }

  // One that is optional is left to the server's default, unless it has an example.
  void add_parameter(const json::value& parameter) {
    const std::string name = text_of(field_of(parameter, "name"));
    const std::string where = text_of(field_of(parameter, "in"));
    const auto has_example = [](const json::value& each) {
      return entries_of(each).contains("example") || entries_of(each).contains("examples");
    };
    if (where == "header" && equals_ignoring_case(name, "Authorization")) {
      if (!is_signed_in_) place(where, name, "Bearer {{token}}");
    } else if (where == "path" || field_of(parameter, "required") == true ||
               has_example(parameter) || has_example(field_of(parameter, "schema"))) {
      place(where, name, examples_.value_for(parameter, name));
    }
  }

  void add_credentials(const json::value& operation) {
    const bool has_own = entries_of(operation).contains("security");
    const json::array& ways = items_of(field_of(has_own ? operation : document_, "security"));
    if (ways.empty()) return;
    const json::value& schemes = field_of(field_of(document_, "components"), "securitySchemes");
    for (const auto& [key, scopes] : entries_of(ways[0])) {
      const json::value& scheme = examples_.resolved(field_of(schemes, key));
      const bool is_basic = equals_ignoring_case(text_of(field_of(scheme, "scheme")), "basic");
      if (field_of(scheme, "type") == "apiKey") {
        place(text_of(field_of(scheme, "in")), text_of(field_of(scheme, "name")),
              json::value(kToken));
      } else {
        place("header", "Authorization", is_basic ? "Basic {{token}}" : "Bearer {{token}}");
      }
      is_signed_in_ = true;
    }
  }

  void add_body(const json::value& content) {
    const json::object& types = entries_of(content);
    if (types.empty()) return;
    const auto* chosen =
        std::ranges::find_if(types, [](const auto& each) { return each.key().ends_with("json"); });
    if (chosen == types.end()) chosen = types.begin();
    const std::string type = chosen->key();
    const json::value& schema = examples_.resolved(field_of(chosen->value(), "schema"));
    const json::value value = examples_.value_for(chosen->value(), "the body");
    if (!type.starts_with("multipart/") && !type.ends_with("urlencoded")) {
      request_.add("-H", "Content-Type: " + printable(type));
      if (examples_.is_file(schema)) return request_.add("--data-binary", "@FILE");
      return request_.add("--data-raw",
                          type.ends_with("json") ? json::serialize(value) : text_of(value));
    }
    for (const auto& [key, field] : entries_of(value)) {
      const std::string name = key;
      if (type.ends_with("urlencoded")) {
        request_.add("--data-urlencode", name + '=' + text_of(field));
      } else if (examples_.is_file(field_of(field_of(schema, "properties"), name))) {
        request_.add("-F", name + "=@FILE");
      } else {
        request_.add("--form-string", name + '=' + text_of(field));
      }
    }
  }

  void add_expectations(const json::object& responses) {
    const auto starting_with = [&](char digit) {
      return std::ranges::find_if(
          responses, [digit](const auto& each) { return each.key().starts_with(digit); });
    };
    const auto* success = starting_with('2');
    if (success == responses.end()) {
      const auto* redirect = starting_with('3');
      if (redirect != responses.end() && parse_integer(redirect->key(), 300, 399))
        request_.comments.push_back("@expect-status " + std::string{redirect->key()});
    } else if (entries_of(field_of(examples_.resolved(success->value()), "content"))
                   .contains("text/event-stream")) {
      request_.comments.emplace_back("This is an event stream. It can be loaded only if it ends.");
      request_.is_held_back = true;
    }
  }

  const json::value& document_;
  Examples examples_;
  ImportedRequest request_;
  std::vector<std::string> query_;
  bool is_signed_in_ = false;
};

}  // namespace

Import import_openapi(const json::value& document, bool origin_has_path) {
  const std::string base = origin_has_path ? "" : base_path_of(document);
  Import import;
  for (const auto& [path, reference] : entries_of(field_of(document, "paths"))) {
    const json::value& item = Examples{document}.resolved(reference);
    for (const std::string_view method : kMethods) {
      const json::value& operation = field_of(item, lower_case(method));
      if (!operation.is_object()) continue;
      import.requests.push_back(Operation{
          document, std::string{method}, base + std::string {
            path
          }}.to_request(item, operation));
    }
  }
  return import;
}

}  // namespace looplab::loadtests
