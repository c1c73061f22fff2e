# Compiles each target's sources of one folder as one unit, so that the headers of LLVM, GoogleTest
# and the standard library are read once for them all. Their private names must therefore differ.
# CMake keeps apart a source that has flags of its own.
function(kiln_join_sources directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
      continue()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "^[a-z0-9_/]+\\.cpp$")
    list(FILTER sources EXCLUDE REGEX "^/")
    foreach(source IN LISTS sources)
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "all_${folder}" group)
      set_source_files_properties(${directory}/${source} TARGET_DIRECTORY ${target}
                                  PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()

  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    kiln_join_sources(${child})
  endforeach()
endfunction()

if(KILN_JOIN_SOURCES)
  # GCC takes a joined source for a header, in which private types would be a fault.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  cmake_language(DEFER CALL kiln_join_sources ${PROJECT_SOURCE_DIR})
endif()
