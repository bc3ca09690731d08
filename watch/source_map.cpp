#include "watch/source_map.h"

#include <boost/json/value.hpp>

#include <algorithm>
#include <stdexcept>

#include "common/json.h"

namespace looplab::watch {
namespace {

namespace json = boost::json;

const json::array& list_in(const json::value& map, std::string_view key) {
  static const json::array none;
  const json::value* list = map.as_object().if_contains(key);
  return list && list->is_array() ? list->get_array() : none;
}

std::optional<std::string> text_of(const json::value* value) {
  return value && value->is_string() ? std::optional{std::string{value->get_string()}}
                                     : std::nullopt;
}

// Takes one number off the front: five bits to a base-64 digit, lowest first, and the sign lowest.
int take_number(std::string_view& text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::uint64_t bits = 0;
  for (int shift = 0;; shift += 5) {
    const std::size_t digit = text.empty() ? std::string_view::npos : kDigits.find(text.front());
    if (digit == std::string_view::npos || shift > 25) throw std::runtime_error{"bad mappings"};
    text.remove_prefix(1);
    bits |= (digit & 31) << shift;
    if (digit < 32) return static_cast<int>(bits >> 1) * (bits % 2 == 0 ? 1 : -1);
  }
}

void step(int& value, std::string_view& text) {
  if (__builtin_add_overflow(value, take_number(text), &value))
    throw std::runtime_error{"bad mappings"};
}

}  // namespace

SourceMap::SourceMap(std::string_view json) {
  if (json.starts_with(")]}'"))
    json.remove_prefix(json.find('\n') + 1);  // against script inclusion
  add(parse_json(json), {1, 1});
  if (!std::ranges::is_sorted(segments_, {}, &Segment::generated))
    std::ranges::stable_sort(segments_, {}, &Segment::generated);
}

void SourceMap::add(const json::value& map, Position offset) {
  for (const json::value& section : list_in(map, "sections")) {
    const json::value& start = section.at("offset");
    add(section.at("map"),
        {1 + start.at("line").to_number<int>(), 1 + start.at("column").to_number<int>()});
  }
  const auto first_source = static_cast<int>(sources.size());
  const auto first_name = static_cast<int>(names.size());
  const std::string root = text_of(map.as_object().if_contains("sourceRoot")).value_or("");
  const json::array& contents = list_in(map, "sourcesContent");
  for (const json::value& name : list_in(map, "sources"))
    sources.push_back({root, text_of(&name).value_or(""),
                       text_of(contents.if_contains(sources.size() - first_source))});
  for (const json::value& index : list_in(map, "ignoreList"))
    sources.at(first_source + index.to_number<std::size_t>()).is_ignored = true;
  for (const json::value& name : list_in(map, "names"))
    names.push_back(text_of(&name).value_or(""));
  if (!map.as_object().contains("sections"))
    decode(map.at("mappings").as_string(), offset, first_source, first_name);
}

// Each number is relative to the last of its kind, and the generated column restarts on each line.
void SourceMap::decode(std::string_view mappings, Position offset, int first_source,
                       int first_name) {
  Segment last{offset, first_source, {1, 1}, first_name};
  const auto has_more = [&] {
    return !mappings.empty() && mappings[0] != ',' && mappings[0] != ';';
  };
  while (!mappings.empty()) {
    if (!has_more()) {
      if (mappings[0] == ';') last.generated = {last.generated.line + 1, 1};
      mappings.remove_prefix(1);
      continue;
    }
    step(last.generated.column, mappings);
    Segment& segment = segments_.emplace_back(Segment{last.generated});
    if (!has_more()) continue;
    for (int* field : {&last.source, &last.original.line, &last.original.column})
      step(*field, mappings);
    if (last.source < 0 || last.source >= std::ssize(sources))
      throw std::runtime_error{"bad mappings"};
    segment = {last.generated, last.source, last.original};
    if (!has_more()) continue;
    step(last.name, mappings);
    if (last.name >= 0 && last.name < std::ssize(names)) segment.name = last.name;
  }
}

const SourceMap::Segment* SourceMap::find(Position generated) const {
  const std::span<const Segment> line = on_line(generated.line);
  const auto next = std::ranges::upper_bound(line, generated, {}, &Segment::generated);
  return next == line.begin() ? nullptr : &*(next - 1);
}

std::span<const SourceMap::Segment> SourceMap::on_line(int line) const {
  const auto line_of = [](const Segment& segment) { return segment.generated.line; };
  return {std::ranges::lower_bound(segments_, line, {}, line_of),
          std::ranges::upper_bound(segments_, line, {}, line_of)};
}

}  // namespace looplab::watch
