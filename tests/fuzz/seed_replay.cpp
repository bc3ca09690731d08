// Stands in for libFuzzer: runs a target once on each file of a directory.

#include "common/files.h"
#include "tests/fuzz/fuzz.h"

int main(int /*argc*/, char** argv) {
  for (const auto& seed : std::filesystem::directory_iterator{argv[1]}) {
    const std::string bytes = looplab::read_whole_file(seed.path());
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }
}
