#pragma once

#include <span>
#include <string>
#include <string_view>

namespace looplab::embedded {

// A file that cmake/Embed.cmake has built into the program.
struct File {
  std::string_view name;
  std::string_view content;
};

// One JavaScript module made of several, each after those that it imports.
std::string bundle(std::initializer_list<std::string_view> modules);

}  // namespace looplab::embedded
