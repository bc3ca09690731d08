looplab_layer(lessons
              SOURCES catalogue.cpp guess.cpp javascript.cpp lesson_command.cpp lesson_json.cpp
                      parse.cpp puzzle.cpp run.cpp
              USES cli common loop)

looplab_embed(looplab_lessons lessons_json lessons.json)
