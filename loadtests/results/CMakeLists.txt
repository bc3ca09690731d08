looplab_layer(results
              SOURCES comparable.cpp comparison.cpp judgement.cpp result.cpp result_file.cpp
                      wrk_output.cpp
              USES common)
