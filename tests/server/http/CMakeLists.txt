looplab_unit_tests(http SOURCES request_reader_test.cpp USES http)
looplab_program_tests(protocol.test.js limits.test.js clients.test.js)
looplab_program_tests(shutdown.test.js THREADS)
looplab_program_tests(memory.test.js UNSANITIZED)
