looplab_layer(lessons
              SOURCES catalogue.cpp guess.cpp javascript.cpp lesson.cpp lesson_json.cpp
                      node_run.cpp parse.cpp puzzle.cpp rules.cpp simulation.cpp snippet.cpp
              USES loop
              LIBRARIES Boost::url)

looplab_embed(looplab_lessons lessons_json lessons.json)
looplab_embed(looplab_lessons nudge nudge.cjs)
looplab_embed(looplab_lessons tracer tracer.cjs)
