#pragma once

#include <stop_token>
#include <string>

#include "common/files.h"
#include "server/loop/task.h"

namespace looplab {

// Reads `size` bytes of a file in pieces, through the shared pool, like fs.createReadStream. As in
// the file job, it starts over at the file's end.
class FileReader {
 public:
  FileReader(const ScratchFile& file, std::size_t size, std::stop_token stop)
      : file_{file}, size_{size}, stop_{std::move(stop)} {}

  std::size_t size() const { return size_; }
  bool has_more() const { return position_ < size_; }

  // Throws if the read fails, or a stop has been requested.
  Task<std::string> read();

 private:
  const ScratchFile& file_;
  const std::size_t size_;
  const std::stop_token stop_;
  std::size_t position_ = 0;
};

}  // namespace looplab
