add_executable(job_floors job_floors.cpp)
target_link_libraries(job_floors PRIVATE looplab_jobs)
