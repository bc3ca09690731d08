looplab_layer(loop
              SOURCES inbox.cpp loop.cpp shared_pool.cpp timer_lists.cpp
              LIBRARIES PkgConfig::libuv)
