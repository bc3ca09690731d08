# looplab_embed(TARGET NAME FILE...)
#
# Builds files into TARGET. `#include "embedded/NAME.h"` then declares `looplab::embedded::NAME()`,
# which returns the content of a single file, or a span of File{name, content} for several.
function(looplab_embed target name)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME file_name)
    string(MAKE_C_IDENTIFIER ${name}_${file_name} symbol)
    string(CONFIGURE [[
asm(R"(.pushsection .rodata
.globl @symbol@, @symbol@_size
.balign 4
@symbol@_size: .long 1f - @symbol@
@symbol@: .incbin "@file@"
1:
.popsection)");
extern "C" const char @symbol@[];
extern "C" const unsigned @symbol@_size;
]] definition @ONLY)
    string(APPEND definitions "${definition}")
    string(APPEND rows "{\"${file_name}\", {${symbol}, ${symbol}_size}},")
    list(APPEND files ${file})
  endforeach()

  if(ARGC EQUAL 3)
    set(type std::string_view)
    set(returned "files[0].content")
  else()
    set(type "std::span<const File>")
    set(returned files)
  endif()

  set(base ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name})
  file(CONFIGURE OUTPUT ${base}.h @ONLY CONTENT [[
#pragma once
#include "common/embedded_file.h"
namespace looplab::embedded {
@type@ @name@();
}
]])
  file(CONFIGURE OUTPUT ${base}.cpp @ONLY CONTENT [[
#include "@name@.h"
@definitions@
namespace looplab::embedded {
@type@ @name@() {
  static const File files[] = {@rows@};
  return @returned@;
}
}
]])
  set_source_files_properties(${base}.cpp PROPERTIES OBJECT_DEPENDS "${files}"
                              SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${base}.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
