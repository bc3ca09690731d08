#include "workers/jobs/json_parser.h"

#include <fmt/format.h>
#include <boost/json/basic_parser_impl.hpp>

#include "common/json.h"
#include "common/text.h"
#include "workers/jobs/json_counter.h"

namespace looplab {
namespace {

using Cause = boost::json::error;

std::string describe(boost::system::error_code error, std::string_view opening,
                     std::size_t max_depth) {
  if (opening.empty()) {
    return "the body is empty; send a document, as with curl --data-binary @FILE";
  }
  if (const auto cause = wrong_encoding(opening)) return std::string{*cause};
  if (error == Cause::incomplete) return "the document ends too early";
  if (error == Cause::extra_data) return "something follows the document; send only one";
  if (error == Cause::too_deep) {
    return fmt::format("it nests deeper than the limit of {} (--max-json-depth)", max_depth);
  }
  return error.message() + "; send strict JSON in UTF-8";
}

}  // namespace

// Behind a pointer, so that only this file compiles Boost's parser.
struct JsonParser::Boost : boost::json::basic_parser<JsonCounter> {
  using basic_parser::basic_parser;
};

JsonParser::JsonParser(Kind kind, std::size_t max_depth)
    : max_depth_{max_depth},
      boost_{std::make_unique<Boost>(boost::json::parse_options{.max_depth = max_depth})} {
  if (kind == Kind::exact) normalizer_.emplace();
}

JsonParser::~JsonParser() = default;

void JsonParser::parse(std::string_view piece, bool is_last) {
  const std::size_t opened = opening_.size();
  opening_ += piece.substr(0, kByteOrderMark.size() - opened);
  if (!has_begun_) {
    const bool may_be_a_mark = kByteOrderMark.starts_with(opening_) && opening_ != kByteOrderMark;
    if (may_be_a_mark && !is_last) return;
    has_begun_ = true;
    piece.remove_prefix(opening_.size() - opened);
    size_ = opening_ == kByteOrderMark ? opening_.size() : 0;
    parse_text(without_byte_order_mark(opening_), false);
  }
  parse_text(piece, is_last);
}

void JsonParser::parse_text(std::string_view text, bool is_last) {
  if (text.empty() && !is_last) return;
  std::optional<JsonNormalizer> before = normalizer_;
  if (normalizer_) {
    normalizer_->normalize(normalized_ = text);
    text = normalized_;
  }

  boost::system::error_code error;
  const std::size_t consumed = boost_->write_some(!is_last, text.data(), text.size(), error);
  size_ += consumed;
  if (!error && consumed < text.size()) error = Cause::extra_data;
  if (!error) return;

  std::size_t offset = size_;
  if (before && error != Cause::incomplete) {
    before->normalize(std::span{normalized_}.first(consumed));
    offset -= before->unfinished_word();
  }
  throw JsonError{
      fmt::format("bad JSON at byte {}: {}", offset, describe(error, opening_, max_depth_)),
      offset};
}

std::string JsonParser::result() const {
  const JsonCounter& found = boost_->handler();
  return fmt::format(R"({{"bytes": {}, "objects": {}, "arrays": {}, "strings": {}, )"
                     R"("numbers": {}, "booleans": {}, "nulls": {}, "depth": {}}})",
                     size_, found.objects, found.arrays, found.strings, found.numbers,
                     found.booleans, found.nulls, found.deepest);
}

}  // namespace looplab
