looplab_program_tests(dashboard.test.js UNSANITIZED)
