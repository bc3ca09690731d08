looplab_layer(jobs
              SOURCES file.cpp json.cpp json_input.cpp json_normalizer.cpp json_parser.cpp
                      pbkdf2.cpp spin.cpp
              USES common
              LIBRARIES OpenSSL::Crypto)
