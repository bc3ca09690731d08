add_subdirectory(results)
add_subdirectory(report)
add_subdirectory(measure)
