#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "workers/jobs/json_normalizer.h"

namespace looplab {

// A full, strict parse that counts the values instead of keeping them, so that it needs no more
// memory for a large document than for a small one.
class JsonParser {
 public:
  enum class Kind {
    exact,  // as JSON.parse, with error offsets that do not depend on where the pieces are cut
    quick,  // accepts nothing more, but refuses some valid documents
  };

  JsonParser(Kind kind, std::size_t max_depth);
  ~JsonParser();

  // Throws a JsonError at the piece that makes the document invalid.
  void parse(std::string_view piece, bool is_last);

  std::string result() const;  // after the last piece

 private:
  struct Boost;

  void parse_text(std::string_view text, bool is_last);

  const std::size_t max_depth_;
  const std::unique_ptr<Boost> boost_;
  std::optional<JsonNormalizer> normalizer_;
  std::string normalized_;
  std::string opening_;  // the first bytes, which may be a byte order mark or a wrong encoding's
  bool has_begun_ = false;
  std::size_t size_ = 0;
};

}  // namespace looplab
