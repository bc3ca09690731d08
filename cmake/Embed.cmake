# looplab_embed(TARGET NAME FILE)
#
# Builds FILE into TARGET. `#include "embedded/NAME.h"` then declares it as
# `std::string_view looplab::embedded::NAME()`.
function(looplab_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(base ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name})
  file(CONFIGURE OUTPUT ${base}.h @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace looplab::embedded {
std::string_view @name@();
}
]])
  file(CONFIGURE OUTPUT ${base}.cpp @ONLY CONTENT [[
#include "@name@.h"
asm(R"(.pushsection .rodata
@name@_begin: .incbin "@file@"
@name@_end:
.popsection)");
extern "C" const char @name@_begin[], @name@_end[];
std::string_view looplab::embedded::@name@() { return {@name@_begin, @name@_end}; }
]])
  set_source_files_properties(${base}.cpp PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${base}.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
