// Answers as the compiler library of another release does.
extern "C" [[gnu::visibility("default")]] const void* kiln_compiler_for_build(const char* /*id*/) {
  return nullptr;
}
