looplab_layer(lessons
              SOURCES catalogue.cpp guess.cpp javascript.cpp lesson_json.cpp parse.cpp puzzle.cpp
                      run.cpp
              USES loop)

looplab_embed(looplab_lessons lessons_json lessons.json)
