looplab_layer(verdict
              SOURCES advice.cpp blame.cpp blocked_loop.cpp blocker_words.cpp change.cpp
                      comparable.cpp comparable_wrk.cpp comparison.cpp comparison_verdict.cpp
                      demo_verdict.cpp doubts.cpp findings.cpp harm.cpp liveness.cpp verdict.cpp
                      watch_verdict.cpp
              USES results)
