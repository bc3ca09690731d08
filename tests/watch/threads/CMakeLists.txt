looplab_unit_tests(threads SOURCES throttling_test.cpp USES threads)
