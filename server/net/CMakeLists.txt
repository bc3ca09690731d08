looplab_layer(net SOURCES address.cpp listener.cpp socket.cpp USES loop)
