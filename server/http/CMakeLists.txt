looplab_layer(http
              SOURCES body.cpp connection.cpp connection_table.cpp framing.cpp headers.cpp
                      refusal.cpp reply.cpp request_reader.cpp router.cpp server.cpp stream.cpp
              USES net
              LIBRARIES llhttp)
