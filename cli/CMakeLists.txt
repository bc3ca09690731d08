looplab_layer(cli
              SOURCES background_writer.cpp command.cpp compare_command.cpp console.cpp
                      demo_command.cpp flags.cpp import_command.cpp lesson_command.cpp
                      lesson_text.cpp live_outputs.cpp metrics_server.cpp outputs.cpp run_command.cpp
                      run_options.cpp run_routes.cpp
                      serve.cpp serve_command.cpp shutdown_signals.cpp
                      stall_metrics.cpp watch_command.cpp
              USES handlers import measure report
              LIBRARIES CLI11::CLI11)
