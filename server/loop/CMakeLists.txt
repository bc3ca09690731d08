looplab_layer(loop
              SOURCES courtesy.cpp inbox.cpp loop.cpp shared_pool.cpp timer_lists.cpp
              USES common
              LIBRARIES PkgConfig::libuv)
