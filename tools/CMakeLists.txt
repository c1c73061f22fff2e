find_package(CLI11 2.1 REQUIRED)

# The program's parts that tests and fuzzers reach directly. Like the rest, they use only libkiln's
# public API.
add_library(kiln_cli_parts OBJECT files.cpp npy.cpp npy_header.cpp values.cpp)
target_include_directories(kiln_cli_parts PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln_cli_parts PUBLIC kiln fmt::fmt)

add_executable(kiln_cli bound_arguments.cpp build.cpp devices.cpp inspect.cpp main.cpp
                        run_graph.cpp run_kernel.cpp run_report.cpp)
add_executable(kiln::cli ALIAS kiln_cli)
set_target_properties(kiln_cli PROPERTIES OUTPUT_NAME kiln EXPORT_NAME cli)
target_compile_definitions(kiln_cli PRIVATE KILN_WITH_RPC=$<BOOL:${KILN_WITH_RPC}>)
target_link_libraries(kiln_cli PRIVATE kiln_cli_parts CLI11::CLI11)
# Argument parsing takes microseconds to run, and most of a minute to optimise.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(TARGET kiln_compiler)
  add_dependencies(kiln_cli kiln_compiler)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/KilnAddModule.cmake)
