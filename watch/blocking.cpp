#include "watch/blocking.h"

#include <fmt/format.h>

namespace looplab::watch {

std::string identity_of(const Blocker& blocker) {
  if (blocker.call.empty() && !blocker.library.empty())  // a package's own
    return blocker.request + ' ' + blocker.library;
  return fmt::format("{} {}:{} {} {}:{}", blocker.request, blocker.file, blocker.function_line,
                     blocker.function, blocker.call, blocker.call.empty() ? 0 : blocker.line);
}

}  // namespace looplab::watch
