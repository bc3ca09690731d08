looplab_unit_tests(monitor SOURCES monitor_test.cpp USES monitor THREADS)
looplab_program_tests(monitor.test.js)
