looplab_layer(dashboard SOURCES pages.cpp USES lessons)

file(GLOB files CONFIGURE_DEPENDS *.css *.html *.js)
looplab_embed(looplab_dashboard dashboard_files ${files})
