looplab_program_tests(run.test.js)
looplab_program_tests(kinds.test.js watch.test.js UNSANITIZED)
