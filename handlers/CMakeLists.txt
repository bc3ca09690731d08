looplab_layer(handlers
              SOURCES dashboard_routes.cpp file_reader.cpp health_routes.cpp job_routes.cpp
                      job_table.cpp lesson_routes.cpp monitor_routes.cpp parameters.cpp
                      stream_routes.cpp
              USES http monitor workers dashboard
              LIBRARIES Boost::url)
