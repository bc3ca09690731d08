looplab_layer(watch
              SOURCES agents/node/advice.cpp agents/node/files.cpp agents/node/install.cpp
                      agents/node/javascript.cpp agents/node/kinds.cpp agents/node/script.cpp
                      agents/node/sources.cpp agents/node/attribution.cpp census.cpp
                      cpu_profile.cpp ranking.cpp receiver.cpp records.cpp request_names.cpp
                      source_map.cpp source_text.cpp stall_log.cpp timeline.cpp watched_process.cpp
                      watcher.cpp
              USES threads
              LIBRARIES Boost::url OpenSSL::Crypto)

file(GLOB node_agent CONFIGURE_DEPENDS agents/node/agent/*.cjs)
looplab_embed(looplab_watch node_agent ${node_agent})
