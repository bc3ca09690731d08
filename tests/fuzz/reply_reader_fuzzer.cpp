// However the network cuts the bytes up, the same reply must come out.

#include "loadtests/client/reply_reader.h"
#include "tests/fuzz/fuzz.h"

namespace looplab::loadtests {
namespace {

std::string read_in_pieces(std::string_view bytes, std::size_t piece_size) {
  const Message message{.text_to_find = "ab", .wants_excerpt = true};
  Reply reply;
  ReplyReader reader{message, reply};
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece_size) {
      std::string_view piece = bytes.substr(at, piece_size);
      if (reader.read(piece)) return std::to_string(reader.status()) + reply.excerpt;
    }
  } catch (const MalformedReply&) {
    return "none";
  }
  return "none";
}

}  // namespace
}  // namespace looplab::loadtests

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using looplab::loadtests::read_in_pieces;
  const std::string_view bytes = looplab::as_text(data, size);
  looplab::require(read_in_pieces(bytes, size) == read_in_pieces(bytes, 3));
  return 0;
}
