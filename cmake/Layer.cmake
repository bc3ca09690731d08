add_library(looplab_settings INTERFACE)
target_include_directories(looplab_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(looplab_settings INTERFACE LOOPLAB_VERSION="${PROJECT_VERSION}")
target_compile_options(looplab_settings INTERFACE
                       -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                       -Wno-missing-field-initializers)
target_link_libraries(looplab_settings INTERFACE fmt::fmt Threads::Threads)

if(CMAKE_UNITY_BUILD)  # g++ 12 warns of any coroutine that is defined in an included file
  target_compile_options(looplab_settings INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

# looplab_layer(NAME SOURCES file... [USES layer...] [LIBRARIES target...])
#
# Makes the current directory the library looplab_NAME. Configuring fails if a file in it includes
# a header from a layer that it does not use, directly or through another.
function(looplab_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;LIBRARIES")
  list(TRANSFORM layer_USES PREPEND looplab_)
  add_library(looplab_${name} STATIC ${layer_SOURCES})
  target_link_libraries(looplab_${name} PUBLIC looplab_settings ${layer_USES} ${layer_LIBRARIES})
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
