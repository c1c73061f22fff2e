#include "tests/conformance/modules.hpp"

namespace kiln::test {

std::string kernel_source(const std::string& name) {
  return KILN_CONFORMANCE_KERNELS "/" + name + ".cpp";
}

Module load_kernels(const Executor& executor, const std::string& name, Build build) {
  return executor.compile_file(kernel_source(name), {.bounds_checks = build == Build::standard,
                                                     .fast_math = build == Build::fast_math});
}

}  // namespace kiln::test
