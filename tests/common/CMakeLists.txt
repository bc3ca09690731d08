looplab_unit_tests(common SOURCES safety_test.cpp usable_cores_test.cpp USES common)
