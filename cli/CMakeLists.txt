looplab_layer(cli SOURCES command.cpp flags.cpp LIBRARIES CLI11::CLI11)
