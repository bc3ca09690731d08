looplab_layer(watch
              SOURCES agents/install.cpp
                      agents/node/advice.cpp agents/node/attribution.cpp agents/node/files.cpp
                      agents/node/javascript.cpp agents/node/kinds.cpp agents/node/lines.cpp
                      agents/node/options.cpp agents/node/script.cpp agents/node/sources.cpp
                      agents/node/work.cpp
                      agents/python/attribution.cpp agents/python/kinds.cpp agents/python/source.cpp
                      attribution.cpp blocking.cpp census.cpp code.cpp cpu_profile.cpp
                      pool_tally.cpp ranking.cpp
                      receiver.cpp records.cpp request_names.cpp source_map.cpp source_text.cpp
                      stall_log.cpp timeline.cpp watched_process.cpp watcher.cpp
              USES threads
              LIBRARIES Boost::url OpenSSL::Crypto)

file(GLOB agents CONFIGURE_DEPENDS agents/node/agent/*.cjs agents/python/agent/*.py)
looplab_embed(looplab_watch agents ${agents})
file(GLOB python_package CONFIGURE_DEPENDS agents/python/agent/_looplab/*.py)
looplab_embed(looplab_watch python_package ${python_package})
