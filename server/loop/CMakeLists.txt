looplab_layer(loop
              SOURCES address.cpp courtesy.cpp inbox.cpp loop.cpp shared_pool.cpp socket.cpp timer_lists.cpp
              USES common
              LIBRARIES PkgConfig::libuv)
