#pragma once

#include <span>
#include <string_view>

namespace looplab::embedded {

// A file that cmake/Embed.cmake has built into the program.
struct File {
  std::string_view name;
  std::string_view content;
};

}  // namespace looplab::embedded
