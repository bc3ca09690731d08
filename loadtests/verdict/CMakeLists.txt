looplab_layer(verdict SOURCES comparable.cpp comparison.cpp judgement.cpp USES results)
