// A compiler library from some other build of Kiln.
namespace kiln {
class Compiler;
}

extern "C" __attribute__((visibility("default"))) const kiln::Compiler* kiln_compiler_for_build(
    const char* /*build_id*/) {
  return nullptr;
}
