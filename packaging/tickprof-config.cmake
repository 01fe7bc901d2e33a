# find_package(tickprof) gives the targets of CMakeLists.txt, built from the installed sources, and
# the command as tickprof::command.
if(NOT TARGET tickprof::firmware)
    get_filename_component(tickprof_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
    get_filename_component(tickprof_PREFIX "${tickprof_PREFIX}/../../.." ABSOLUTE)
    add_subdirectory("${tickprof_PREFIX}/share/tickprof" "${CMAKE_BINARY_DIR}/_deps/tickprof-build")
    add_executable(tickprof::command IMPORTED GLOBAL)
    set_target_properties(tickprof::command PROPERTIES
        IMPORTED_LOCATION "${tickprof_PREFIX}/bin/tickprof")
endif()
