looplab_layer(measure SOURCES machine.cpp ticker.cpp probe.cpp round.cpp USES load)
