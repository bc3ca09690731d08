# build/static/looplab needs no other file to run. It links the objects of the usual program against
# the static archives of its libraries, so nothing is compiled twice. scripts/package builds it.

find_library(UV_ARCHIVE NAMES libuv_a.a libuv.a)
find_library(SSL_ARCHIVE libssl.a)
find_library(CRYPTO_ARCHIVE libcrypto.a)
find_library(ZLIB_ARCHIVE libz.a)
if(libllhttp_FOUND)
  find_library(LLHTTP_ARCHIVE libllhttp.a)
else()
  set(LLHTTP_ARCHIVE llhttp)
endif()
if(NOT (LLHTTP_ARCHIVE AND UV_ARCHIVE AND SSL_ARCHIVE AND CRYPTO_ARCHIVE AND ZLIB_ARCHIVE))
  return()
endif()

add_executable(looplab_static EXCLUDE_FROM_ALL ../main.cpp static_runtime.cpp)
set_target_properties(looplab_static PROPERTIES OUTPUT_NAME looplab
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static)
target_include_directories(looplab_static PRIVATE ${PROJECT_SOURCE_DIR})
set_source_files_properties(static_runtime.cpp PROPERTIES COMPILE_OPTIONS -fkeep-inline-functions)

get_property(layers GLOBAL PROPERTY LOOPLAB_LAYERS)
list(TRANSFORM layers REPLACE .+ "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
add_dependencies(looplab_static ${layers})
target_link_options(looplab_static PRIVATE -static -s)
target_link_libraries(looplab_static PRIVATE
                      -Wl,--start-group ${archives} -Wl,--end-group
                      ${LLHTTP_ARCHIVE} Boost::json Boost::url
                      ${UV_ARCHIVE} ${SSL_ARCHIVE} ${CRYPTO_ARCHIVE} ${ZLIB_ARCHIVE})

string(REPLACE x86_64 x64 NPM_CPU ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 NPM_CPU ${NPM_CPU})
configure_file(package.json.in package.json @ONLY)
