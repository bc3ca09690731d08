looplab_layer(measure
              SOURCES blame_test.cpp find_server.cpp first_request.cpp fresh_probe.cpp
                      health_check.cpp live_steps.cpp machine.cpp memory_watch.cpp probe.cpp
                      rate_search.cpp round.cpp sample_log.cpp server_process.cpp
                      session.cpp time_slice.cpp watch_record.cpp
              USES load report)
