looplab_layer(client
              SOURCES probe_connection.cpp target.cpp
              USES net
              LIBRARIES llhttp Boost::url OpenSSL::Crypto)
