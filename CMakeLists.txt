cmake_minimum_required(VERSION 3.25)
project(looplab VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "Shows, measures and explains what blocking an event loop does")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(LOOPLAB_TESTS "Build the tests" OFF)
set(LOOPLAB_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
if(LOOPLAB_SANITIZE)
  add_compile_options(-fsanitize=${LOOPLAB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  # Clang 14 cannot compile a coroutine with this one check.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
  add_link_options(-fsanitize=${LOOPLAB_SANITIZE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)
include(cmake/Embed.cmake)

# A layer may include only from layers listed before it.
add_subdirectory(common)
add_subdirectory(server/loop)
add_subdirectory(server/net)
add_subdirectory(server/http)
add_subdirectory(server/monitor)
add_subdirectory(workers/jobs)
add_subdirectory(workers)
add_subdirectory(lessons)
add_subdirectory(dashboard)
add_subdirectory(handlers)
add_subdirectory(watch/threads)
add_subdirectory(watch)
add_subdirectory(loadtests)
add_subdirectory(cli)
add_subdirectory(examples)

add_executable(looplab main.cpp)
target_link_libraries(looplab PRIVATE looplab_cli)

include(cmake/Package.cmake)
add_subdirectory(packaging)

if(LOOPLAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
