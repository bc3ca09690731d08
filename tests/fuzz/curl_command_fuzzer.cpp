// Any text must be refused by line, or give requests that a server reads as exactly one each.

#include "loadtests/load/curl_command.h"
#include "loadtests/load/shell_words.h"
#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace looplab;
  using namespace looplab::loadtests;
  const std::string_view text = as_text(data, size);
  if (text.find("/dev") != std::string_view::npos) return 0;  // @/dev/zero has no end
  try {
    for (const auto& [request, name, expected] :
         read_curl_commands(text, {.accepts_any = true}, ".")) {
      const std::string bytes = *request.to_message().bytes;
      require(bytes.find("\r\n\r\n") + 4 + request.body.view().size() == bytes.size());
    }
  } catch (const LineError&) {
    return 0;
  }
  return 0;
}
