looplab_unit_tests(loadtests
                   SOURCES comparison_test.cpp curl_command_test.cpp graphql_test.cpp liveness_test.cpp
                           long_run_test.cpp rate_search_test.cpp reply_reader_test.cpp
                           result_file_test.cpp samples_test.cpp secrets_test.cpp session_test.cpp
                   USES measure)
add_compile_definitions(SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
looplab_program_tests(api.test.js compare.test.js curl_oracle.test.js https.test.js kubelet.test.js run.test.js)
looplab_program_tests(server_process.test.js THREADS)
looplab_program_tests(causes.test.js demo.test.js import.test.js not_fooled.test.js report_page.test.js traffic.test.js
                      verdicts.test.js UNSANITIZED)
