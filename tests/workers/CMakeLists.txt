looplab_unit_tests(jobs SOURCES json_parser_test.cpp pbkdf2_test.cpp USES jobs)
looplab_unit_tests(modes SOURCES modes_test.cpp USES workers THREADS)
looplab_unit_tests(job_runner SOURCES job_runner_test.cpp USES handlers failing_allocations THREADS)
