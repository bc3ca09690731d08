#include "handlers/file_reader.h"

#include "server/http/stream.h"
#include "server/loop/shared_pool.h"

namespace looplab {

Task<std::string> FileReader::read() {
  std::string piece(std::min(http::Stream::kPieceSize, size_ - position_), '\0');
  const Callback fill = [&] { piece.resize(file_.read_at(position_ % file_.size(), piece)); };
  co_await run_in_shared_pool(Loop::current(), fill, stop_);
  if (stop_.stop_requested()) throw http::Error{503, "the server shut down before this read ended"};
  position_ += piece.size();
  co_return piece;
}

}  // namespace looplab
