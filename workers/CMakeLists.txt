looplab_layer(workers
              SOURCES courtesy.cpp slicer.cpp thread_pool.cpp
                      modes/microtask.cpp modes/pool.cpp modes/sliced.cpp modes/sync.cpp
                      modes/worker.cpp
              USES loop jobs)
