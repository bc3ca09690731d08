# The program carries its page, lessons and Lua inside, so it and its manual are all there is.

include(GNUInstallDirs)
configure_file(docs/looplab.1.in looplab.1 @ONLY)
install(TARGETS looplab)
install(FILES ${PROJECT_BINARY_DIR}/looplab.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES loadtests/load.lua loadtests/pipeline.lua loadtests/node_server.mjs
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The looplab project")
set(CPACK_PACKAGE_DESCRIPTION
    "An HTTP server that runs the same work on and off its event loop, a latency probe
for any server's health check, and lessons on Node's ordering rules.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS wrk)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
