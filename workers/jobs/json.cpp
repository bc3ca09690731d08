#include "workers/jobs/json.h"

#include <fmt/format.h>
#include <boost/json/basic_parser_impl.hpp>

#include <optional>

#include "common/json.h"
#include "common/text.h"
#include "workers/jobs/json_counter.h"

namespace looplab {
namespace {

// Boost.JSON refuses two things that JSON.parse accepts: half a surrogate pair ("\ud800") and an
// exponent that overflows an int. This turns "\uD" into "\u0", and an exponent's digits into
// zeros. Wherever that happens, even within a string, it changes no count and hides no error.
class Normalizer {
 public:
  std::string_view normalize(std::string_view chunk) {
    normalized_ = chunk;
    for (char& byte : normalized_) {
      const bool is_surrogate =
          before_last_ == '\\' && last_ == 'u' && (byte == 'd' || byte == 'D');
      const bool is_digit = byte >= '0' && byte <= '9';
      before_last_ = std::exchange(last_, byte);
      if (!is_digit && byte != '+' && byte != '-') after_e_ = byte == 'e' || byte == 'E';
      if (is_surrogate || (is_digit && after_e_)) byte = '0';
    }
    return normalized_;
  }

 private:
  std::string normalized_;
  char last_ = 0;
  char before_last_ = 0;
  bool after_e_ = false;
};

class JsonJob final : public Job {
 public:
  JsonJob(JsonInput input, std::size_t max_depth)
      : input_{std::move(input)}, options_{.max_depth = max_depth} {}

  Progress step() override {
    if (next_chunk_ == 0) parser_.emplace(options_);
    std::string_view chunk = input_.chunk(next_chunk_);
    const std::size_t chunk_end = next_chunk_ * JsonInput::kChunkSize + chunk.size();
    if (next_chunk_++ == 0) chunk = without_byte_order_mark(chunk);
    if (normalizer_) chunk = normalizer_->normalize(chunk);

    const bool more = chunk_end < input_.size;
    boost::system::error_code error;
    const std::size_t consumed = parser_->write_some(more, chunk.data(), chunk.size(), error);
    if (!error && consumed < chunk.size()) error = boost::json::error::extra_data;
    if (!error) return more ? Progress::more : Progress::done;
    if (normalizer_) throw describe(error, chunk_end - chunk.size() + consumed);

    // Normalizing is slow and rarely needed, so only a refused document starts again with it.
    normalizer_.emplace();
    next_chunk_ = 0;
    return Progress::more;
  }

  std::string result() const override {
    const JsonCounter& found = parser_->handler();
    return fmt::format(R"({{"bytes": {}, "objects": {}, "arrays": {}, "strings": {}, )"
                       R"("numbers": {}, "booleans": {}, "nulls": {}, "depth": {}}})",
                       input_.size, found.objects, found.arrays, found.strings, found.numbers,
                       found.booleans, found.nulls, found.deepest);
  }

 private:
  std::string cause_of(boost::system::error_code error) const {
    using Cause = boost::json::error;
    if (input_.size == 0) {
      return "the body is empty; send a document, as with curl --data-binary @FILE";
    }
    if (const auto cause = wrong_encoding(input_.chunk(0))) return std::string{*cause};
    if (error == Cause::incomplete) return "the document ends too early";
    if (error == Cause::extra_data) return "something follows the document; send only one";
    if (error == Cause::too_deep) {
      return fmt::format("it nests deeper than the limit of {} (--max-json-depth)",
                         options_.max_depth);
    }
    return error.message() + "; send strict JSON in UTF-8";
  }

  JsonError describe(boost::system::error_code error, std::size_t offset) const {
    return {fmt::format("bad JSON at byte {}: {}", offset, cause_of(error)), offset};
  }

  const JsonInput input_;
  const boost::json::parse_options options_;
  std::optional<boost::json::basic_parser<JsonCounter>> parser_;
  std::optional<Normalizer> normalizer_;
  std::size_t next_chunk_ = 0;
};

}  // namespace

std::unique_ptr<Job> make_json_job(JsonInput input, std::size_t max_depth) {
  return std::make_unique<JsonJob>(std::move(input), max_depth);
}

}  // namespace looplab
