looplab_layer(load SOURCES child_process.cpp wrk.cpp USES client results)

looplab_embed(looplab_load load_lua ../load.lua)
