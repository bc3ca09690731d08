#include "common/json.h"

#include <fmt/format.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/stream_parser.hpp>

#include "common/text.h"

namespace looplab {

boost::json::value parse_json(std::string_view text) {
  constexpr std::size_t kMaxDepth = 1024;
  const std::string_view document = without_byte_order_mark(text);
  boost::json::stream_parser parser{{}, {.max_depth = kMaxDepth}};
  boost::system::error_code error;
  const std::size_t consumed = parser.write(document.data(), document.size(), error);
  if (!error) parser.finish(error);
  if (!error) return parser.release();
  const std::size_t offset = text.size() - document.size() + consumed;
  if (const auto cause = wrong_encoding(text)) {
    throw JsonError{fmt::format("not valid JSON: {}", *cause), offset};
  }
  if (error == boost::json::error::too_deep) {
    throw JsonError{fmt::format("the JSON nests deeper than the limit of {}", kMaxDepth), offset};
  }
  throw JsonError{fmt::format("not valid UTF-8 JSON: {} at byte {}", error.message(), offset),
                  offset};
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view{text});
}

std::string json_for_script(std::string_view json) { return replace_all(json, "<", "\\u003c"); }

bool is_utf8(std::string_view text) {
  boost::system::error_code error;
  boost::json::parse(json_string(text), error);
  return !error;
}

}  // namespace looplab
