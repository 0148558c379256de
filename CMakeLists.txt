cmake_minimum_required(VERSION 3.22)
project(trawl VERSION 0.1.0 LANGUAGES C CXX)

set(SANITIZE "" CACHE STRING "Empty, address (which includes undefined), thread or fuzz")
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR CMAKE_C_BYTE_ORDER STREQUAL "BIG_ENDIAN")
  message(FATAL_ERROR "Trawl needs a 64-bit, little-endian processor.")
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET
  glib-2.0 gnutls icu-i18n icu-uc libcurl libdeflate libmariadb libmicrohttpd libpcre2-8 libpq
  libsodium libxml-2.0 libxxhash libzstd sqlite3 yaml-0.1 zlib)

# Fused multiply-add would round scores differently from Elasticsearch.
add_compile_options(-g -Wall -Wextra -Werror -Wshadow -ffp-contract=off -fno-math-errno)
add_compile_definitions(_GNU_SOURCE SIMDJSON_EXCEPTIONS=0 TRAWL_VERSION="${PROJECT_VERSION}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=x86-64-v2) # cli/processor.c refuses an older one.
else()
  add_compile_options(-fsigned-char) # As on x86, so that every node computes alike.
endif()
if(SANITIZE STREQUAL "address")
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(SANITIZE STREQUAL "thread")
  add_compile_options(-O1 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(SANITIZE STREQUAL "fuzz")
  add_compile_options(-O1 -Wno-error -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options(-O3)
  add_compile_definitions(TRAWL_JEMALLOC)
  link_libraries(jemalloc)
endif()

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER SOURCES EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(core STATIC ${SOURCES})
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC PkgConfig::LIBS simdjson::simdjson csv stemmer m Threads::Threads)

add_executable(trawl src/cli/main.c)
target_link_libraries(trawl core)

# tests/unit/LAYER/NAME_test.c becomes the program and ctest case LAYER_NAME_test.
enable_testing()
add_custom_target(units)
file(GLOB SUPPORT CONFIGURE_DEPENDS tests/unit/support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${SUPPORT})
target_include_directories(test_support PUBLIC tests/unit)
target_link_libraries(test_support PUBLIC core cmocka)
file(GLOB UNIT_TESTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/tests/unit tests/unit/*/*_test.c)
foreach(path ${UNIT_TESTS})
  string(REGEX REPLACE "^(.*)/(.*)\\.c$" "\\1_\\2" name ${path})
  add_executable(${name} EXCLUDE_FROM_ALL tests/unit/${path})
  target_link_libraries(${name} test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY units)
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(units ${name})
endforeach()

# These tests run on a simulated disk, which stands between base/file.c and the C library.
foreach(test node_durability_test node_atomic_change_test)
  target_sources(${test} PRIVATE tests/unit/node/faulty_disk.c)
  foreach(call open pwrite pread ftruncate fdatasync fsync rename unlink mkdir)
    target_link_options(${test} PRIVATE -Wl,--wrap=${call})
  endforeach()
endforeach()

# tests/fuzz/NAME_fuzz.c becomes the libFuzzer program NAME_fuzz.
if(SANITIZE STREQUAL "fuzz")
  add_custom_target(fuzzers)
  file(GLOB FUZZERS CONFIGURE_DEPENDS tests/fuzz/*_fuzz.c)
  foreach(path ${FUZZERS})
    get_filename_component(name ${path} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${path})
    target_link_libraries(${name} test_support)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  endforeach()
endif()
