# Writes OUTPUT, which defines kiln::compiler_build_id() from VERSION and the sources under ROOT.
file(GLOB_RECURSE inputs RELATIVE ${ROOT} ${ROOT}/kernel/* ${ROOT}/image/* ${ROOT}/compiler/*)
set(digests ${VERSION})
foreach(input IN LISTS inputs)
  file(SHA256 ${ROOT}/${input} digest)
  string(APPEND digests " ${input}=${digest}")
endforeach()
string(SHA256 id "${digests}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace kiln {
std::string_view compiler_build_id() { return \"${id}\"; }
}
")
