cmake_minimum_required(VERSION 3.20)
project(muster VERSION 0.1.0 LANGUAGES C)

option(MUSTER_WERROR "Treat warnings as errors" OFF)
option(MUSTER_SANITIZE "Build with ASan and UBSan" OFF)
option(MUSTER_STAND_INS "Build the stand-in libraries and programs that tests use" OFF)
option(MUSTER_UNIT_TESTS "Build the unit tests (needs cmocka)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE MUSTER_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-nonliteral
                    -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -ffunction-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
include(cmake/hardening.cmake)
if(MUSTER_WERROR)
  add_compile_options(-Werror)
endif()
if(MUSTER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(src)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(EVENT REQUIRED IMPORTED_TARGET libevent_core)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(CONTROLLER REQUIRED IMPORTED_TARGET
                  yaml-0.1 libpcre2-8 sqlite3 libcrypto libcurl librabbitmq libevent_extra expat zlib)
find_package(MPI QUIET COMPONENTS C)

include(cmake/embed.cmake)

# The layers under all the programs. Each takes from the archive only what it calls, so the link
# fails if muster-node comes to need one of the controller's libraries.
file(GLOB BASE_SOURCES CONFIGURE_DEPENDS src/base/*.c src/model/*.c src/formats/*.c src/export/*.c)
list(FILTER BASE_SOURCES EXCLUDE REGEX "/glibc_compat\\.c$") # only for links from archives
add_library(base STATIC ${BASE_SOURCES})
embed(base BUILTIN_XIDS catalog/xid.conf)
target_include_directories(base SYSTEM PUBLIC
                           ${EVENT_INCLUDE_DIRS} ${JANSSON_INCLUDE_DIRS} ${CONTROLLER_INCLUDE_DIRS})
target_link_libraries(base PUBLIC m)

# muster-node is copied to nodes, so it takes its libraries from archives where there are any.
file(GLOB_RECURSE NODE_SOURCES CONFIGURE_DEPENDS src/node/*.c)
list(FILTER NODE_SOURCES EXCLUDE REGEX "/main\\.c$")
add_library(node STATIC ${NODE_SOURCES})
target_link_libraries(node PUBLIC base Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(src/node/bench/kernels.c PROPERTIES COMPILE_OPTIONS -O2)

find_library(NODE_EVENT NAMES libevent_core.a event_core HINTS ${EVENT_LIBRARY_DIRS} REQUIRED)
find_library(NODE_JANSSON NAMES libjansson.a jansson HINTS ${JANSSON_LIBRARY_DIRS} REQUIRED)
add_executable(muster-node src/node/main.c src/base/glibc_compat.c)
target_link_libraries(muster-node node base ${NODE_EVENT} ${NODE_JANSSON})
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug AND NOT MUSTER_SANITIZE)
  target_link_options(muster-node PRIVATE LINKER:--strip-debug)
endif()

file(GLOB_RECURSE CONTROLLER_SOURCES CONFIGURE_DEPENDS
     src/judge/*.c src/store/*.c src/cluster/*.c src/catalog/*.c src/report/*.c src/campaign/*.c
     src/quarantine/*.c src/provision/*.c src/service/*.c src/export/elasticsearch/*.c)
add_library(controller STATIC ${CONTROLLER_SOURCES})
embed_table(controller BUILTIN_CATALOG catalog/*.yaml)
embed_table(controller BUILTIN_SCRIPTS catalog/*.py)
embed_each(controller BUILTIN_ deploy/kubernetes/*.yaml)
embed_each(controller "" src/provision/scripts/*.sh
           deploy/systemd/muster-agent.service deploy/systemd/muster-relay.service)
embed(controller STYLE_SHEET src/report/html/style.css)
embed(controller STATUS_SHAPES src/report/html/shapes.svg)
embed(controller LIVE_SCRIPT src/service/dashboard/live.js)
embed(controller INDEX_TEMPLATE deploy/elasticsearch/index-template.json)
target_link_libraries(controller PUBLIC base PkgConfig::CONTROLLER PkgConfig::EVENT PkgConfig::JANSSON)

file(GLOB CLI_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
add_executable(muster ${CLI_SOURCES})
target_link_libraries(muster controller)

# It links the site's own MPI.
if(MPI_C_FOUND)
  file(GLOB MPI_SOURCES CONFIGURE_DEPENDS src/mpi/*.c)
  add_executable(muster-mpi ${MPI_SOURCES})
  target_link_libraries(muster-mpi base ${NODE_EVENT} ${NODE_JANSSON} MPI::MPI_C)
else()
  message(STATUS "No MPI found, so muster-mpi is left out")
endif()

include(cmake/packaging.cmake)

if(MUSTER_STAND_INS)
  add_subdirectory(tests)
endif()
if(MUSTER_UNIT_TESTS)
  add_subdirectory(tests/unit)
endif()
