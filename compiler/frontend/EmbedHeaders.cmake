# Writes OUTPUT, which defines embedded_headers() from the files under ROOT.
file(GLOB_RECURSE headers RELATIVE ${ROOT} ${ROOT}/include/* ${ROOT}/std/*)
list(FILTER headers EXCLUDE REGEX "/\\.")
set(rows "")
foreach(header IN LISTS headers)
  file(READ ${ROOT}/${header} text)
  string(APPEND rows "{\"${header}\", R\"kiln_header(${text})kiln_header\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"compiler/frontend/embedded_headers.hpp\"
namespace kiln::compiler {
std::span<const EmbeddedHeader> embedded_headers() {
static const EmbeddedHeader headers[] = {
${rows}};
return headers;
}
}
")
