looplab_layer(verdict SOURCES comparable.cpp comparison.cpp judgement.cpp liveness.cpp USES results)
