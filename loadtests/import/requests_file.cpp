#include "loadtests/import/requests_file.h"

#include <fmt/format.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "common/text.h"
#include "loadtests/load/curl_command.h"

namespace looplab::loadtests {
namespace {

namespace json = boost::json;

// On one line, so that no text can end a comment or reach the terminal.
std::string shell_quoted(std::string_view text) {
  if (printable(text) == text) return '\'' + replace_all(text, "'", "'\\''") + '\'';
  std::string quoted = "$'";
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte < 0x7F && byte != '\\' && byte != '\'';
    quoted += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return quoted + '\'';
}

std::string as_comments(const std::vector<std::string>& comments) {
  std::string text;
  for (const std::string& comment : comments) text += "# " + printable(comment) + '\n';
  return text;
}

// A load repeats a request thousands of times, so one that may change something starts as a
// comment.
std::string to_command(const ImportedRequest& request, const std::string& base) {
  const bool is_safe = request.method == "GET" || request.method == "HEAD";
  const std::string margin = is_safe && !request.is_held_back ? "" : "# ";
  const std::string url = base + request_target(request.path_and_query);
  std::string text = as_comments(request.comments) + margin + "curl ";
  if (replace_all(url, kToken, "").find_first_of("[{\\") != std::string::npos) text += "-g ";
  if (request.method != "GET")
    text += request.method == "HEAD" ? "-I " : "-X " + shell_quoted(request.method) + ' ';
  text += shell_quoted(url);
  for (const auto& [option, value] : request.options)
    text += fmt::format(" \\\n{}  {} {}", margin, option, shell_quoted(value));
  return text + '\n';
}

json::value parse_document(std::string_view text) {
  json::parse_options options;
  options.max_depth = 200;
  options.allow_invalid_utf8 = true;  // a recording may hold any reply
  boost::system::error_code error;
  json::value document = json::parse(text, error, {}, options);
  if (!error) return document;
  throw std::runtime_error{
      trimmed(text).starts_with('{')
          ? "it is not whole JSON: " + error.message()
          : "it is not JSON. Save an OpenAPI document as JSON, and not as YAML"};
}

}  // namespace

const json::value& field_of(const json::value& object, std::string_view key) {
  static const json::value missing;
  const json::value* found = entries_of(object).if_contains(key);
  return found ? *found : missing;
}

const json::array& items_of(const json::value& array) {
  static const json::array none;
  return array.is_array() ? array.get_array() : none;
}

const json::object& entries_of(const json::value& object) {
  static const json::object none;
  return object.is_object() ? object.get_object() : none;
}

std::string text_of(const json::value& value) {
  if (value.is_double()) return fmt::to_string(value.get_double());
  return value.is_string() ? std::string{value.get_string()}
         : value.is_null() ? ""
                           : json::serialize(value);
}

std::string to_requests_file(std::string_view text, const std::string& origin) {
  const Target target = Target::parse(origin);
  std::string prefix = target.path();
  if (prefix.ends_with('/')) prefix.pop_back();
  const json::value document = parse_document(text);
  const bool is_openapi = text_of(field_of(document, "openapi")).starts_with('3');
  if (!is_openapi && !field_of(field_of(document, "log"), "entries").is_array()) {
    throw std::runtime_error{field_of(document, "swagger").is_null()
                                 ? "it is neither a HAR recording nor an OpenAPI 3 document"
                                 : "it is Swagger 2; convert it to OpenAPI 3"};
  }
  const Import import = is_openapi ? import_openapi(document, !prefix.empty())
                                   : import_har(document, target.origin());
  if (import.requests.empty()) throw std::runtime_error{"it has no request to import"};
  std::string file =
      "# For looplab run --requests. Look it over first: a load repeats each request thousands of\n"
      "# times, so all but GET and HEAD are commented out.\n" +
      as_comments(import.comments);
  std::string commands;
  for (const ImportedRequest& request : import.requests)
    commands += '\n' + to_command(request, target.origin() + prefix);
  if (commands.find(kToken) != std::string::npos)
    file += "# {{token}} stands for what the command of --token-from prints.\n";
  return file + commands;
}

}  // namespace looplab::loadtests
