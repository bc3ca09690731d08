#include "workers/jobs/json_input.h"

#include <fmt/format.h>

namespace looplab {
namespace {

constexpr std::size_t kChunkSize = JsonInput::kChunkSize;

// Records separated by commas and padded with spaces, between `first` and `last`.
std::string chunk_of_records(char first, char last) {
  std::string chunk(1, first);
  for (int id = 1;; ++id) {
    const std::string record =
        fmt::format(R"({0}{{"id":{1},"name":"User {1}","email":"user{1}@example.com","active":{2},)"
                    R"("score":{3}.25,"manager":null,"tags":["alpha","b\u00e9ta"],)"
                    R"("address":{{"city":"Zürich","location":[47.3769,8.5417]}}}})",
                    id == 1 ? "" : ",", id, id % 3 != 0, id * 37 % 100);
    if (chunk.size() + record.size() >= kChunkSize) break;
    chunk += record;
  }
  chunk.resize(kChunkSize - 1, ' ');
  return chunk + last;
}

}  // namespace

JsonInput json_from_blocks(std::span<const std::string> blocks) {
  if (blocks.empty()) return {0, [](std::size_t) { return ""; }};
  const std::size_t block_size = blocks.front().size();
  return {block_size * (blocks.size() - 1) + blocks.back().size(), [=](std::size_t index) {
            const std::size_t at = index * kChunkSize;
            return std::string_view{blocks[at / block_size]}.substr(at % block_size, kChunkSize);
          }};
}

JsonInput built_in_json(std::size_t mebibytes) {
  const std::size_t size = mebibytes << 20;
  return {size, [last = size / kChunkSize - 1](std::size_t index) -> std::string_view {
            static const std::string opening = chunk_of_records('[', '\n');
            static const std::string middle = chunk_of_records(',', '\n');
            static const std::string closing = chunk_of_records(',', ']');
            return index == 0 ? opening : index == last ? closing : middle;
          }};
}

}  // namespace looplab
