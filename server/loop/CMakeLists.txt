looplab_layer(loop
              SOURCES yield_budget.cpp inbox.cpp loop.cpp shared_pool.cpp timer_lists.cpp
              USES common
              LIBRARIES PkgConfig::libuv)
