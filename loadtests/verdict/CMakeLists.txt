looplab_layer(verdict
              SOURCES blocker_changes.cpp blockers_by_run.cpp change.cpp comparable.cpp
                      comparable_wrk.cpp comparison.cpp comparison_verdict.cpp doubts.cpp experiment.cpp harm.cpp
                      liveness.cpp stall_pattern.cpp verdict.cpp
              USES results)
