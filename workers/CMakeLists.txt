looplab_layer(workers
              SOURCES job_runner.cpp slicer.cpp thread_pool.cpp
                      modes/microtask.cpp modes/pool.cpp modes/sliced.cpp modes/sync.cpp
                      modes/worker.cpp
              USES monitor jobs)
