add_subdirectory(results)
add_subdirectory(report)
add_subdirectory(measure)

looplab_layer(loadtests
              SOURCES compare_command.cpp demo_command.cpp run_command.cpp
              USES cli measure report)
