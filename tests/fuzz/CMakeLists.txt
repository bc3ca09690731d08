if(LOOPLAB_SANITIZE STREQUAL thread)
  return()  # none of these is about threads
endif()

# With the fuzz preset these link libFuzzer. Any other build replays the seeds as a test.
add_custom_target(fuzzers)
add_library(seed_replay OBJECT seed_replay.cpp)
target_link_libraries(seed_replay PRIVATE looplab_common)

foreach(name IN ITEMS curl_command lesson_program parameters reply_reader request_reader wrk_output)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE looplab_handlers looplab_load looplab_report)
  add_dependencies(fuzzers ${name}_fuzzer)
  if(LOOPLAB_SANITIZE MATCHES fuzzer)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${name}_fuzzer PRIVATE seed_replay)
    add_test(NAME fuzz_seeds.${name} COMMAND ${name}_fuzzer ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  endif()
endforeach()

if(NOT LOOPLAB_SANITIZE MATCHES fuzzer)
  add_executable(connection_fuzzer connection/client.cpp connection/main.cpp connection/routes.cpp
                                   connection/simulation.cpp)
  target_link_libraries(connection_fuzzer
                        PRIVATE looplab_http looplab_workers looplab_failing_allocations)
  set_target_properties(connection_fuzzer PROPERTIES ENABLE_EXPORTS ON)  # for libuv to call them
  set(seeds 1 4000)
  if(LOOPLAB_SANITIZE)
    set(seeds 4001 5000)  # each takes ten times as long
  endif()
  add_test(NAME connection_fuzzer COMMAND connection_fuzzer --seeds ${seeds})
  set_tests_properties(connection_fuzzer PROPERTIES COST 100)  # the longest, so it starts first
endif()
