#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/request.h"

namespace looplab {

// A request's named values. Whatever is unknown, repeated or out of range throws a 400 and is
// never replaced by a default. No message quotes a value: it could be a password.
class Parameters {
 public:
  Parameters(std::initializer_list<std::string_view> known_names);

  // A query string, or a form as browsers and `curl -d` send it.
  Parameters& add_form(std::string_view form);
  // A form or a JSON object. Its first character tells which, since `curl -d` calls both a form.
  Parameters& add_body(std::string_view body);

  std::string text(std::string_view name, std::string_view fallback) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback, std::int64_t least,
                       std::int64_t most) const;

 private:
  struct Parameter {
    std::string_view name;
    bool is_given = false;
    bool is_json_number = false;
    std::string value;
  };

  void add_json(std::string_view json);
  Parameter& add(std::string_view name, std::string value);
  const Parameter& find(std::string_view name) const;
  std::string known_names() const;

  std::vector<Parameter> parameters_;
};

// For a request that takes no parameters: throws a 400 if it has one.
void reject_any_query(const http::Request& request);

}  // namespace looplab
