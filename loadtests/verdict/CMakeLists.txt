looplab_layer(verdict
              SOURCES blame.cpp change.cpp comparable.cpp comparable_wrk.cpp comparison.cpp
                      comparison_verdict.cpp demo_verdict.cpp doubts.cpp findings.cpp harm.cpp
                      liveness.cpp verdict.cpp
              USES results)
