looplab_program_tests(run.test.js)
looplab_program_tests(kinds.test.js lines.test.js watch.test.js UNSANITIZED)
