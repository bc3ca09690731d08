looplab_program_tests(streams.test.js THREADS)
