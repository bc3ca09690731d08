looplab_unit_tests(common SOURCES usable_cores_test.cpp USES common)
