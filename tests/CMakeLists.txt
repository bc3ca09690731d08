find_package(GTest REQUIRED)
find_program(NODE node REQUIRED)
include(GoogleTest)

execute_process(COMMAND ${NODE} -p process.versions.node OUTPUT_VARIABLE node_version
                OUTPUT_STRIP_TRAILING_WHITESPACE)
if(node_version VERSION_LESS 20.16)
  set(node_is_too_old ON)
  message(WARNING "Node ${node_version} cannot be watched, so those tests are left out. "
                  "To run them, put Node 20.16 or later on the PATH.")
endif()

# looplab_unit_tests(NAME SOURCES file... USES layer... [THREADS])
#
# One GoogleTest program. THREADS also selects it for the ThreadSanitizer run.
function(looplab_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "THREADS" "" "SOURCES;USES")
  if(LOOPLAB_SANITIZE STREQUAL thread AND NOT tests_THREADS)
    return()
  endif()
  list(TRANSFORM tests_USES PREPEND looplab_)
  add_executable(${name}_tests ${tests_SOURCES})
  target_link_libraries(${name}_tests PRIVATE ${tests_USES} GTest::gmock GTest::gtest_main)
  if(tests_THREADS)
    set(label PROPERTIES LABELS threads)
  endif()
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES ${label})
endfunction()

# looplab_program_tests(file.test.js... [THREADS] [UNSANITIZED] [WATCHES_NODE])
#
# Node test files that use the built program from outside, as its users do. UNSANITIZED leaves
# them out of sanitizer builds, for those that measure the process or would add only waiting. Those
# also run alone when the others run side by side.
function(looplab_program_tests)
  cmake_parse_arguments(PARSE_ARGV 0 tests "THREADS;UNSANITIZED;WATCHES_NODE" "" "")
  if(tests_UNSANITIZED AND LOOPLAB_SANITIZE)
    return()
  endif()
  foreach(file IN LISTS tests_UNPARSED_ARGUMENTS)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    add_test(NAME ${name} COMMAND ${NODE} ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT LOOPLAB=$<TARGET_FILE:looplab>)
    if(tests_THREADS)
      set_tests_properties(${name} PROPERTIES LABELS threads)
    endif()
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ${tests_UNSANITIZED})
    if(tests_WATCHES_NODE AND node_is_too_old)
      set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
  endforeach()
endfunction()

add_library(looplab_failing_allocations OBJECT support/failing_allocations.cpp)
target_link_libraries(looplab_failing_allocations PUBLIC looplab_settings)

foreach(directory IN ITEMS common server/loop server/http server/monitor workers lessons dashboard
                           handlers loadtests watch/threads watch cli examples fuzz)
  add_subdirectory(${directory})
endforeach()
