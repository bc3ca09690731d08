looplab_layer(common
              SOURCES child_process.cpp embedded_file.cpp files.cpp foreground_process.cpp
                      interrupt.cpp json.cpp log.cpp supervisor.cpp text.cpp usable_cores.cpp
              LIBRARIES Boost::json)
