looplab_layer(monitor
              SOURCES histogram.cpp metrics.cpp monitor.cpp stall_log.cpp trace.cpp turn_meter.cpp
                      watchdog.cpp
              USES net)
