#include "workers/jobs/json.h"

#include "common/json.h"
#include "workers/jobs/json_parser.h"

namespace looplab {
namespace {

class JsonJob final : public Job {
 public:
  JsonJob(JsonInput input, std::size_t max_depth)
      : input_{std::move(input)}, max_depth_{max_depth} {}

  Progress step() override {
    if (next_chunk_ == 0) parser_.emplace(kind_, max_depth_);
    const std::string_view chunk = input_.chunk(next_chunk_++);
    const bool is_last = next_chunk_ * JsonInput::kChunkSize >= input_.size;
    try {
      parser_->parse(chunk, is_last);
      return is_last ? Progress::done : Progress::more;
    } catch (const JsonError&) {
      if (kind_ == JsonParser::Kind::exact) throw;
    }
    // The whole document is at hand, so only one that was refused pays for the exact parser.
    kind_ = JsonParser::Kind::exact;
    next_chunk_ = 0;
    return Progress::more;
  }

  std::string result() const override { return parser_->result(); }

 private:
  const JsonInput input_;
  const std::size_t max_depth_;
  JsonParser::Kind kind_ = JsonParser::Kind::quick;
  std::optional<JsonParser> parser_;
  std::size_t next_chunk_ = 0;
};

}  // namespace

std::unique_ptr<Job> make_json_job(JsonInput input, std::size_t max_depth) {
  return std::make_unique<JsonJob>(std::move(input), max_depth);
}

}  // namespace looplab
