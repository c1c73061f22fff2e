# kiln.wasm: the runtime with no code of Emscripten's around it. src/ provides all its imports.
add_executable(kiln_wasm connection.cpp helpers.cpp)
target_link_libraries(kiln_wasm PRIVATE kiln fmt::fmt)
target_include_directories(kiln_wasm PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(kiln_wasm PROPERTIES OUTPUT_NAME kiln SUFFIX .wasm)

# Modules import these from the C library, so none may ever be dropped.
set(math
  acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1
  fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p
  log2 logb nearbyint nextafter pow remainder rint round scalbn sin sincos sinh sqrt tan tanh tgamma
  trunc)
list(TRANSFORM math APPEND f OUTPUT_VARIABLE float_math)
set(for_modules ${math} ${float_math} memcmp memcpy memmove memset
                __ashlti3 __ashrti3 __lshrti3 __multi3 __extendhfsf2 __truncdfhf2 __truncsfhf2)

# Of the C API, it exports what the JavaScript side names.
file(GLOB scripts CONFIGURE_DEPENDS ../src/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
set(exports malloc free ${for_modules})
foreach(script IN LISTS scripts)
  file(READ ${script} text)
  string(REGEX MATCHALL "kiln_[a-z_]+" names "${text}")
  list(APPEND exports ${names})
endforeach()
list(REMOVE_DUPLICATES exports)
list(TRANSFORM exports PREPEND _)
list(JOIN exports , exports)

# Past -O1, Emscripten renames the exports.
target_link_options(kiln_wasm PRIVATE
  -O1 -fwasm-exceptions --no-entry -sSTANDALONE_WASM -sEXPORTED_FUNCTIONS=${exports}
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sINITIAL_HEAP=1MB -sALLOW_TABLE_GROWTH
  -sSTACK_SIZE=4MB -sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0
  -Wl,--stack-first -Wl,--strip-all)
