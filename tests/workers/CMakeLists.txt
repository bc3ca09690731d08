looplab_unit_tests(jobs SOURCES pbkdf2_test.cpp USES jobs)
looplab_unit_tests(modes SOURCES modes_test.cpp USES workers THREADS)
