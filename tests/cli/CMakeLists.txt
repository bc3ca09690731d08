looplab_program_tests(standard_streams.test.js THREADS)
