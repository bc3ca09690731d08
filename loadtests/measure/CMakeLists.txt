looplab_layer(measure SOURCES machine.cpp metronome.cpp probe.cpp round.cpp USES load)
