#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace looplab {

// A JSON document in chunks of one size, so that steps and error offsets never depend on the mode
// or the network. Chunk `i` starts at byte `i * kChunkSize`.
struct JsonInput {
  static constexpr std::size_t kChunkSize = 32 * 1024;

  std::size_t size = 0;
  std::function<std::string_view(std::size_t index)> chunk;
};

// Views `blocks`, which must outlive it. All but the last have one size, a multiple of a chunk.
JsonInput json_from_blocks(std::span<const std::string> blocks);

// An array of user records, exactly this many MiB long. It repeats one chunk, so it takes no time
// to make and no memory to hold.
JsonInput built_in_json(std::size_t mebibytes);

}  // namespace looplab
