looplab_unit_tests(watch
                   SOURCES javascript_test.cpp python_source_test.cpp ranking_test.cpp
                           request_names_test.cpp source_map_test.cpp stall_log_test.cpp
                   USES watch)
looplab_program_tests(python_processes.test.js)
looplab_program_tests(python.test.js UNSANITIZED)
looplab_program_tests(run.test.js WATCHES_NODE)
looplab_program_tests(gate.test.js production.test.js WATCHES_NODE THREADS)
looplab_program_tests(builds.test.js harmless.test.js kinds.test.js pools.test.js requests.test.js
                      watch.test.js WATCHES_NODE UNSANITIZED)
