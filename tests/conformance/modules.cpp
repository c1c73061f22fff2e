#include "tests/conformance/modules.hpp"

#include <cstdlib>

namespace kiln::test {

std::string kernel_source(const std::string& name) {
  const char* moved = std::getenv("KILN_CONFORMANCE_KERNELS");
  return std::string(moved != nullptr ? moved : KILN_CONFORMANCE_KERNELS) + "/" + name + ".cpp";
}

Module load_kernels(const Executor& executor, const std::string& name, Build build) {
  return executor.compile_file(kernel_source(name), {.bounds_checks = build == Build::standard,
                                                     .fast_math = build == Build::fast_math});
}

}  // namespace kiln::test
