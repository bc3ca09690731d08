#include "handlers/parameters.h"

#include <fmt/format.h>
#include <boost/json/value.hpp>
#include <boost/url/pct_string_view.hpp>

#include <algorithm>

#include "common/json.h"
#include "common/text.h"
#include "server/http/error.h"

namespace looplab {
namespace {

std::string form_decoded(std::string_view encoded) {
  const auto checked = boost::urls::make_pct_string_view(encoded);
  if (!checked) throw http::Error{400, "a parameter has a bad percent escape; write % as %25"};
  boost::urls::encoding_opts options;
  options.space_as_plus = true;
  return checked->decode(options);
}

// Anything else may be a stray piece of a password, and is not repeated back.
bool looks_like_a_name(std::string_view name) {
  const auto is_plain = [](char letter) {
    return std::isalpha(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
  };
  return !name.empty() && name.size() <= 24 && std::ranges::all_of(name, is_plain);
}

// A tree keeps only the last of a repeated key, so the members are counted in the text as well.
std::size_t count_members(std::string_view flat_object) {
  std::size_t colons = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < flat_object.size(); ++at) {
    if (flat_object[at] == '\\') {
      ++at;
    } else if (flat_object[at] == '"') {
      in_string = !in_string;
    } else if (flat_object[at] == ':' && !in_string) {
      ++colons;
    }
  }
  return colons;
}

}  // namespace

Parameters::Parameters(std::initializer_list<std::string_view> known_names) {
  for (const std::string_view name : known_names) parameters_.push_back({name});
}

Parameters& Parameters::add_form(std::string_view form) {
  while (!form.empty()) {
    const std::string_view pair = form.substr(0, form.find('&'));
    form.remove_prefix(std::min(pair.size() + 1, form.size()));
    if (pair.empty()) continue;
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos) {
      throw http::Error{400, fmt::format("a parameter is not name=value (write & within a value "
                                         "as %26); {}",
                                         known_names())};
    }
    add(form_decoded(pair.substr(0, equals)), form_decoded(pair.substr(equals + 1)));
  }
  return *this;
}

Parameters& Parameters::add_body(std::string_view body) {
  if (const auto cause = wrong_encoding(body)) {
    throw http::Error{400, fmt::format("the body cannot be read: {}", *cause)};
  }
  std::string_view content = without_byte_order_mark(body);
  if (trimmed(content).starts_with('{')) {
    add_json(body);
    return *this;
  }
  // The line end that an editor adds is not part of the last value.
  while (content.ends_with('\n') || content.ends_with('\r')) content.remove_suffix(1);
  return add_form(content);
}

void Parameters::add_json(std::string_view json) {
  const boost::json::value document = parse_json(json);
  for (const auto& [name, value] : document.as_object()) {
    if (value.is_string()) {
      add(name, std::string{value.get_string()});
      continue;
    }
    boost::system::error_code not_whole;
    Parameter& parameter = add(name, std::to_string(value.to_number<std::int64_t>(not_whole)));
    parameter.is_json_number = true;
    if (not_whole) {
      throw http::Error{400,
                        fmt::format("'{}' must be a string or a whole number", parameter.name)};
    }
  }
  if (count_members(json) != document.as_object().size()) {
    throw http::Error{400, "a parameter is repeated in the JSON object; give each once"};
  }
}

Parameters::Parameter& Parameters::add(std::string_view name, std::string value) {
  const auto parameter = std::ranges::find(parameters_, name, &Parameter::name);
  if (parameter == parameters_.end()) {
    const std::string which = looks_like_a_name(name) ? fmt::format(" '{}'", name) : "";
    throw http::Error{400, fmt::format("unknown parameter{}; {}", which, known_names())};
  }
  if (parameter->is_given) {
    throw http::Error{400, fmt::format("'{}' is repeated; give it once", name)};
  }
  parameter->is_given = true;
  parameter->value = std::move(value);
  return *parameter;
}

std::string Parameters::text(std::string_view name, std::string_view fallback) const {
  const Parameter& parameter = find(name);
  if (parameter.is_json_number) throw http::Error{400, fmt::format("'{}' must be a string", name)};
  return parameter.is_given ? parameter.value : std::string{fallback};
}

std::int64_t Parameters::integer(std::string_view name, std::int64_t fallback, std::int64_t least,
                                 std::int64_t most) const {
  const Parameter& parameter = find(name);
  if (!parameter.is_given) return fallback;
  if (const auto number = parse_integer(parameter.value, least, most)) return *number;
  throw http::Error{400,
                    fmt::format("'{}' must be a whole number from {} to {}", name, least, most)};
}

const Parameters::Parameter& Parameters::find(std::string_view name) const {
  return parameters_.at(std::ranges::find(parameters_, name, &Parameter::name) -
                        parameters_.begin());
}

std::string Parameters::known_names() const {
  if (parameters_.empty()) return "this request takes none";
  std::string names = "this request takes";
  for (const Parameter& parameter : parameters_) {
    names.append(&parameter == parameters_.data() ? " " : ", ").append(parameter.name);
  }
  return names;
}

void reject_any_query(const http::Request& request) { Parameters{}.add_form(request.query()); }

}  // namespace looplab
