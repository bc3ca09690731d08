looplab_layer(measure
              SOURCES child_process.cpp machine.cpp metronome.cpp probe.cpp probe_connection.cpp
                      round.cpp target.cpp wrk.cpp
              USES net results
              LIBRARIES llhttp Boost::url OpenSSL::Crypto)

looplab_embed(looplab_measure load_lua ../load.lua)
