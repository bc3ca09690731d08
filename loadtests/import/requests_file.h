#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <vector>

// From a HAR recording or an OpenAPI document to a file of curl commands, for a user to look over.

namespace looplab::loadtests {

struct ImportedRequest {
  void add(std::string option, std::string value) {
    options.emplace_back(std::move(option), std::move(value));
  }

  std::string method;
  std::string path_and_query;
  std::vector<std::pair<std::string, std::string>> options;  // of curl, such as -H and its header
  std::vector<std::string> comments;
  bool is_held_back = false;  // though it is a GET or a HEAD
};

struct Import {
  std::vector<std::string> comments;
  std::vector<ImportedRequest> requests;
};

Import import_har(const boost::json::value& har, const std::string& origin);
Import import_openapi(const boost::json::value& document, bool origin_has_path);

// Throws with the cause if `text` is neither. Every command points at `origin`.
std::string to_requests_file(std::string_view text, const std::string& origin);

// These documents come from many tools, so a field that is missing or of another type is empty.
const boost::json::value& field_of(const boost::json::value& object, std::string_view key);
const boost::json::array& items_of(const boost::json::value& array);
const boost::json::object& entries_of(const boost::json::value& object);
std::string text_of(const boost::json::value& value);  // a string bare, and anything else as JSON

}  // namespace looplab::loadtests
