looplab_layer(results
              SOURCES latency_counts.cpp result.cpp result_file.cpp samples.cpp wrk_output.cpp
              USES watch)
