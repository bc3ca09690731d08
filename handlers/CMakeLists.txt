looplab_layer(handlers
              SOURCES dashboard_routes.cpp health_routes.cpp job_routes.cpp
                      job_table.cpp lesson_routes.cpp monitor_routes.cpp parameters.cpp
              USES http monitor workers dashboard
              LIBRARIES Boost::url)
