looplab_layer(handlers
              SOURCES dashboard_routes.cpp health_routes.cpp job_routes.cpp job_runner.cpp
                      job_table.cpp lesson_routes.cpp monitor_routes.cpp parameters.cpp serve.cpp
                      serve_command.cpp shutdown_signals.cpp
              USES cli http monitor workers lessons
              LIBRARIES Boost::url)

file(GLOB dashboard CONFIGURE_DEPENDS dashboard/*.html dashboard/*.css dashboard/*.js)
looplab_embed(looplab_handlers dashboard_files ${dashboard})
