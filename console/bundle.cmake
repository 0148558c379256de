# Sets CONSOLE_SOURCE to a C file that holds the console's bundle, or an empty list of files.
option(CONSOLE "Build the web console, with Node.js and npm" OFF)
set(folder ${CMAKE_CURRENT_LIST_DIR})

if(NOT CONSOLE)
  set(CONSOLE_SOURCE ${CMAKE_BINARY_DIR}/no_console.c)
  file(CONFIGURE OUTPUT ${CONSOLE_SOURCE} CONTENT
    "#include \"rest/console/files.h\"\nconst ConsoleFile console_files[] = {{0}};\n")
  return()
endif()

set(CONSOLE_SOURCE ${CMAKE_BINARY_DIR}/console.c)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${folder}/src/* ${CMAKE_SOURCE_DIR}/examples/*)
add_custom_command(OUTPUT ${CONSOLE_SOURCE}
  COMMAND ${folder}/install-libraries
  COMMAND node ${folder}/build.mjs ${CONSOLE_SOURCE}
  DEPENDS ${inputs} ${folder}/build.mjs ${folder}/package-lock.json
  COMMENT "Bundling the console")
