looplab_layer(handlers
              SOURCES dashboard_routes.cpp health_routes.cpp job_routes.cpp
                      job_table.cpp lesson_routes.cpp monitor_routes.cpp parameters.cpp
              USES http monitor workers lessons
              LIBRARIES Boost::url)

file(GLOB dashboard CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/dashboard/*)
looplab_embed(looplab_handlers dashboard_files ${dashboard})
