// However the network cuts the bytes up, the same requests must come out.

#include "tests/fuzz/fuzz.h"
#include "tests/support/read_requests.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace looplab;
  const http::Limits limits{.max_head = {512}, .max_body = {256}};
  const http::Reading whole = http::read_in_pieces(as_text(data, size), size, limits);
  for (const std::size_t piece_size : {1, 7}) {
    const http::Reading cut = http::read_in_pieces(as_text(data, size), piece_size, limits);
    require(cut.requests == whole.requests);
  }
  return 0;
}
