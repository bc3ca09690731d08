looplab_program_tests(experiment.test.js lesson_card.test.js UNSANITIZED)
