looplab_layer(results SOURCES result.cpp result_file.cpp wrk_output.cpp USES common)
