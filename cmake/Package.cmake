# The program carries its page, lessons and Lua inside, so it and its manual are all there is.

include(GNUInstallDirs)
configure_file(docs/looplab.1.in looplab.1 @ONLY)
install(TARGETS looplab)
install(FILES ${PROJECT_BINARY_DIR}/looplab.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES loadtests/load.lua loadtests/pipeline.lua loadtests/node_server.mjs
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# Most of what is built in may be passed on only with its notice, which Debian's packages have.
set(notices ${PROJECT_BINARY_DIR}/looplab-notices.txt)
file(WRITE ${notices} "looplab contains, or links to, the work of these projects.\n")
set(packages libc6-dev libcli11-dev libfmt-dev libjs-chart.js libllhttp-dev node-llhttp libssl-dev
             libuv1-dev zlib1g-dev)
list(TRANSFORM packages REPLACE .+ "/usr/share/doc/\\0/copyright" OUTPUT_VARIABLE files)
file(GLOB files ${files} /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/LGPL-2.1)
foreach(file IN LISTS files)
  file(READ ${file} text)
  file(APPEND ${notices} "\n==== ${file}\n\n${text}")
endforeach()
install(FILES ${notices} TYPE DOC)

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
