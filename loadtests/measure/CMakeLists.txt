looplab_layer(measure
              SOURCES close_probe.cpp first_request.cpp fresh_probe.cpp health_check.cpp
                      machine.cpp memory_watch.cpp probe.cpp rate_search.cpp reply_advice.cpp
                      round.cpp same_server.cpp secrets.cpp server_process.cpp session.cpp
                      steps.cpp time_slice.cpp
              USES load verdict)
