looplab_unit_tests(handlers SOURCES job_runner_test.cpp USES handlers THREADS)
looplab_program_tests(json.test.js parameters.test.js)
looplab_program_tests(jobs.test.js chaos.test.js THREADS)
