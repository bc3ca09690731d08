looplab_program_tests(hello_server.test.js THREADS)
