looplab_layer(watch
              SOURCES cpu_profile.cpp node_watch.cpp ranking.cpp
              USES verdict)

file(GLOB preload_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/preload/*.cjs)
looplab_embed(looplab_watch preload ${preload_files})
