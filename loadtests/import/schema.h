#pragma once

#include <set>
#include <utility>

#include "loadtests/import/requests_file.h"

namespace looplab::loadtests {

// Makes values that fit the schemas of an OpenAPI document.
class Examples {
 public:
  explicit Examples(const boost::json::value& document) : document_{document} {}

  // Follows a $ref within the document. Any other gives null.
  const boost::json::value& resolved(const boost::json::value& object) const;

  // For a parameter, a media type or a schema. `name` is what a guess is listed under.
  boost::json::value value_for(const boost::json::value& holder, const std::string& name);
  bool is_file(const boost::json::value& schema) const;

  std::set<std::string> take_guesses() { return std::exchange(guesses_, {}); }

 private:
  boost::json::value make(const boost::json::value& holder, const std::string& name, int depth);
  boost::json::value make_object(const boost::json::value& schema, int depth);

  const boost::json::value& document_;
  std::set<std::string> guesses_;
  std::set<const boost::json::value*> open_objects_;  // the schemas of those that are being made
  int values_left_ = 0;
};

}  // namespace looplab::loadtests
