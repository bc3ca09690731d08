looplab_unit_tests(loop SOURCES loop_test.cpp task_test.cpp USES loop THREADS)
