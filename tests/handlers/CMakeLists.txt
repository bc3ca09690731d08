looplab_program_tests(json.test.js parameters.test.js)
looplab_program_tests(jobs.test.js streams.test.js chaos.test.js THREADS)
