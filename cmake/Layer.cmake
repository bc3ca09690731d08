add_library(looplab_settings INTERFACE)
target_include_directories(looplab_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(looplab_settings INTERFACE LOOPLAB_VERSION="${PROJECT_VERSION}")
target_compile_options(looplab_settings INTERFACE
                       -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                       -Wno-missing-field-initializers)
target_link_libraries(looplab_settings INTERFACE fmt::fmt Threads::Threads)

# Unoptimised builds spend most of their time parsing these. The release build goes without, since
# clang-tidy reads its commands, and so that a missing include shows.
function(looplab_use_precompiled_headers target)
  if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    return()
  elseif(target STREQUAL looplab_common)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <filesystem>
                              <functional> <map> <memory> <thread> <vector> <fmt/format.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM looplab_common)
  endif()
endfunction()

# looplab_layer(NAME SOURCES file... [USES layer...] [LIBRARIES target...])
#
# Makes the current directory the library looplab_NAME. Configuring fails if a file in it includes
# a header from a layer that it does not use, directly or through another.
function(looplab_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;LIBRARIES")
  list(TRANSFORM layer_USES PREPEND looplab_)
  add_library(looplab_${name} STATIC ${layer_SOURCES})
  target_link_libraries(looplab_${name} PUBLIC looplab_settings ${layer_USES} ${layer_LIBRARIES})
  looplab_use_precompiled_headers(looplab_${name})
  set_property(GLOBAL APPEND PROPERTY LOOPLAB_LAYERS looplab_${name})

  file(RELATIVE_PATH visible ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  foreach(used IN LISTS layer_USES)
    get_target_property(inherited ${used} LOOPLAB_VISIBLE)
    list(APPEND visible ${inherited})
  endforeach()
  set_target_properties(looplab_${name} PROPERTIES LOOPLAB_VISIBLE "${visible}")

  list(JOIN visible "|" allowed)
  file(GLOB files *.h)
  list(APPEND files ${layer_SOURCES})
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"")
    list(FILTER includes EXCLUDE REGEX "\"(embedded|${allowed})/")
    if(includes)
      message(SEND_ERROR "${file} reaches outside the layers it uses: ${includes}")
    endif()
  endforeach()
endfunction()
