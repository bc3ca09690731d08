looplab_unit_tests(loadtests SOURCES comparison_test.cpp result_file_test.cpp USES report)
target_compile_definitions(loadtests_tests PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
looplab_program_tests(compare.test.js run.test.js)
looplab_program_tests(demo.test.js not_fooled.test.js UNSANITIZED)
