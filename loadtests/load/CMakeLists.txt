looplab_layer(load
              SOURCES curl_command.cpp form.cpp generator.cpp graphql.cpp reply_advice.cpp
                      schedule.cpp secrets.cpp shell_words.cpp ticker.cpp token.cpp
                      traffic.cpp wrk.cpp
              USES client)

looplab_embed(looplab_load load_lua ../load.lua)
