#include "loadtests/client/body_reader.h"

namespace looplab::loadtests {
namespace {

constexpr std::size_t kExcerptSize = 160;
constexpr int kGzipOrZlib = MAX_WBITS + 32;

}  // namespace

bool BodyReader::can_decode(std::string_view content_encoding) {
  return content_encoding.empty() || content_encoding == "gzip" || content_encoding == "deflate";
}

BodyReader::BodyReader(const Message& message, Reply& reply) : message_{message}, reply_{reply} {
  if (wants_more() && !reply.content_encoding.empty()) inflateInit2(&inflater_, kGzipOrZlib);
}

bool BodyReader::wants_more() const {
  return (message_.finds_graphql_errors && !reply_.has_graphql_errors) ||
         (!message_.text_to_find.empty() && !reply_.has_text) ||
         (message_.wants_excerpt && reply_.excerpt.size() < kExcerptSize);
}

void BodyReader::add(std::string_view bytes) {
  if (!wants_more()) return;
  if (reply_.content_encoding.empty()) return add_decoded(bytes);

  inflater_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  inflater_.avail_in = static_cast<uInt>(bytes.size());
  for (int status = Z_OK; status == Z_OK && wants_more();) {
    char text[16 * 1024];
    inflater_.next_out = reinterpret_cast<Bytef*>(text);
    inflater_.avail_out = sizeof text;
    status = inflate(&inflater_, Z_NO_FLUSH);
    add_decoded({text, sizeof text - inflater_.avail_out});
  }
}

void BodyReader::add_decoded(std::string_view text) {
  if (message_.wants_excerpt)
    reply_.excerpt += text.substr(0, kExcerptSize - reply_.excerpt.size());
  if (message_.finds_graphql_errors) reply_.has_graphql_errors = errors_.add(text);
  const std::string_view wanted = message_.text_to_find;
  if (wanted.empty() || reply_.has_text) return;
  window_ += text;
  reply_.has_text = window_.find(wanted) != std::string::npos;
  if (window_.size() > wanted.size()) window_.erase(0, window_.size() - wanted.size());
}

}  // namespace looplab::loadtests
