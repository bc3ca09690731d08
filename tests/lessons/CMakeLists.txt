looplab_program_tests(command.test.js snippets.test.js)
looplab_program_tests(routes.test.js THREADS)
looplab_program_tests(node_oracle.test.js UNSANITIZED)
