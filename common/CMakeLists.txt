looplab_layer(common
              SOURCES files.cpp json.cpp log.cpp text.cpp usable_cores.cpp
              LIBRARIES Boost::json)
