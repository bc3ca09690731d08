looplab_layer(client
              SOURCES body_reader.cpp client.cpp headers.cpp open_connections.cpp reply_reader.cpp
                      request.cpp target.cpp tls.cpp
              USES net results
              LIBRARIES llhttp Boost::url OpenSSL::SSL ZLIB::ZLIB)
