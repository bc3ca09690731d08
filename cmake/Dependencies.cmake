# Everything comes from the system's packages; scripts/packages.sh has their Debian names.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto SSL)
find_package(ZLIB REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv>=1.44)

# Boost's shared libraries change name with every release, which would tie a package to one.
option(Boost_USE_STATIC_LIBS "Turn it off for a Boost that has only shared libraries" ON)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)

find_file(CHART_JS NAMES chart.umd.js chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

pkg_check_modules(libllhttp QUIET IMPORTED_TARGET libllhttp)
if(libllhttp_FOUND)
  add_library(llhttp INTERFACE)
  target_link_libraries(llhttp INTERFACE PkgConfig::libllhttp)
else()
  # Debian 12 ships llhttp only as C sources.
  find_path(LLHTTP_SOURCES llhttp.c PATHS /usr/share/llhttp REQUIRED)
  find_path(LLHTTP_INCLUDE llhttp.h PATHS /usr/share/include/llhttp REQUIRED)
  add_library(llhttp STATIC
              ${LLHTTP_SOURCES}/api.c ${LLHTTP_SOURCES}/http.c ${LLHTTP_SOURCES}/llhttp.c)
  set_target_properties(llhttp PROPERTIES UNITY_BUILD OFF)
  target_include_directories(llhttp SYSTEM PUBLIC ${LLHTTP_INCLUDE})
  # Without this, llhttp 8 takes a bare CR for a line end and allows a space before a colon.
  target_compile_definitions(llhttp PUBLIC LLHTTP_STRICT_MODE=1)
endif()
