#include "loadtests/import/schema.h"

#include <algorithm>
#include <map>

namespace looplab::loadtests {
namespace {

namespace json = boost::json;

constexpr int kDeepest = 12;
constexpr int kMostValues = 2000;
constexpr double kMostRepeats = 100;

double number_in(const json::value& schema, std::string_view key, double otherwise) {
  const json::value& value = field_of(schema, key);
  return value.is_number() ? value.to_number<double>() : otherwise;
}

// OpenAPI 3.1 may list several, with null among them.
std::string type_of(const json::value& schema) {
  const json::value& type = field_of(schema, "type");
  const auto* real =
      std::ranges::find_if(items_of(type), [](const json::value& each) { return each != "null"; });
  return text_of(real == items_of(type).end() ? type : *real);
}

json::value make_number(const json::value& schema) {
  const double least =
      std::max(number_in(schema, "minimum", 1), number_in(schema, "exclusiveMinimum", 0) + 1);
  if (type_of(schema) == "number" && number_in(schema, "exclusiveMaximum", least + 1) <= least) {
    const double floor =
        std::max(number_in(schema, "minimum", 0), number_in(schema, "exclusiveMinimum", 0));
    return (floor + number_in(schema, "exclusiveMaximum", 0)) / 2;
  }
  const double most = std::min(number_in(schema, "maximum", least),
                               number_in(schema, "exclusiveMaximum", least + 1) - 1);
  return static_cast<std::int64_t>(std::clamp(std::min(least, most), -1e15, 1e15));
}

json::value make_string(const json::value& schema) {
  static const std::map<std::string, std::string> formats{
      {"date", "2025-01-31"},
      {"date-time", "2025-01-31T12:00:00Z"},
      {"email", "user@example.com"},
      {"uri", "https://example.com/"},
      {"uuid", "00000000-0000-4000-8000-000000000001"}};
  if (const auto known = formats.find(text_of(field_of(schema, "format"))); known != formats.end())
    return json::string{known->second};
  const double length = std::min(std::max(number_in(schema, "minLength", 0), 4.0),
                                 number_in(schema, "maxLength", kMostRepeats));
  std::string text = "text";
  text.resize(static_cast<std::size_t>(std::clamp(length, 0.0, kMostRepeats)), 'x');
  return json::string{text};
}

}  // namespace

const json::value& Examples::resolved(const json::value& object) const {
  static const json::value missing;
  const json::value* found = &object;
  for (int step = 0; found && step < kDeepest; ++step) {
    const std::string reference = text_of(field_of(*found, "$ref"));
    if (reference.empty()) return *found;
    boost::system::error_code not_there;
    found = reference.starts_with("#/") ? document_.find_pointer(reference.substr(1), not_there)
                                        : nullptr;
  }
  return missing;
}

bool Examples::is_file(const json::value& schema) const {
  const json::value& items = field_of(resolved(schema), "items");
  const json::value& each = resolved(items.is_null() ? schema : items);
  return field_of(each, "format") == "binary" || !field_of(each, "contentMediaType").is_null();
}

json::value Examples::value_for(const json::value& holder, const std::string& name) {
  values_left_ = kMostValues;
  return make(holder, name, 0);
}

json::value Examples::make(const json::value& holder, const std::string& name, int depth) {
  const json::value& schema = resolved(holder);
  if (depth > kDeepest || --values_left_ < 0) return nullptr;
  for (const json::value* each : {&holder, &schema}) {
    const json::value& examples = field_of(*each, "examples");
    if (!items_of(examples).empty()) return examples.at(0);
    if (!entries_of(examples).empty())
      return field_of(resolved(entries_of(examples).begin()->value()), "value");
    for (const char* key : {"example", "default", "const"}) {
      if (!field_of(*each, key).is_null()) return field_of(*each, key);
    }
  }
  if (!items_of(field_of(schema, "enum")).empty()) return schema.at("enum").at(0);
  if (!field_of(schema, "schema").is_null()) return make(schema.at("schema"), name, depth + 1);
  for (const char* key : {"anyOf", "oneOf", "allOf"}) {
    json::value merged;
    for (const json::value& choice : items_of(field_of(schema, key))) {
      const bool is_done =
          !merged.is_null() && (key != std::string_view{"allOf"} || !merged.is_object());
      if (is_done || type_of(choice) == "null") continue;
      const json::value part = make(choice, name, depth + 1);
      if (merged.is_null()) merged = part;
      for (const auto& [field, value] : entries_of(part)) merged.as_object()[field] = value;
    }
    if (!merged.is_null()) return merged;
  }
  const std::string type = type_of(schema);
  if (type == "object" || !field_of(schema, "properties").is_null())
    return make_object(schema, depth);
  if (type == "array") {
    const json::value item = make(field_of(schema, "items"), name, depth + 1);
    const double count = item.is_null() ? 0
                                        : std::clamp(number_in(schema, "minItems", 1), 1.0,
                                                     item.is_primitive() ? kMostRepeats : 2);
    return json::array(static_cast<std::size_t>(count), item);
  }
  if (type == "boolean") return true;
  guesses_.insert(name);
  return type == "integer" || type == "number" ? make_number(schema) : make_string(schema);
}

// With the fields that are required, or all of them if it does not say.
json::value Examples::make_object(const json::value& schema, int depth) {
  const json::array& required = items_of(field_of(schema, "required"));
  if (!open_objects_.insert(&schema).second) return nullptr;  // it holds itself
  json::object object;
  for (const auto& [key, property] : entries_of(field_of(schema, "properties"))) {
    const bool is_wanted = required.empty() || std::ranges::count(required, json::value(key)) > 0;
    if (is_wanted && field_of(property, "readOnly") != true)
      object[key] = make(property, key, depth + 1);
  }
  open_objects_.erase(&schema);
  return object;
}

}  // namespace looplab::loadtests
