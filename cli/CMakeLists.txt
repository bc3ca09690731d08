looplab_layer(cli
              SOURCES background_errors.cpp command.cpp compare_command.cpp console.cpp demo_command.cpp flags.cpp
                      lesson_command.cpp lesson_text.cpp outputs.cpp run_command.cpp run_options.cpp
                      serve.cpp serve_command.cpp shutdown_signals.cpp watch_command.cpp
              USES handlers measure report
              LIBRARIES CLI11::CLI11)
