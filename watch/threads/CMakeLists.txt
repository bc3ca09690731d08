looplab_layer(threads
              SOURCES activity.cpp loop_sampler.cpp processes.cpp server_loops.cpp sockets.cpp
                      thread_reader.cpp
              USES common)
