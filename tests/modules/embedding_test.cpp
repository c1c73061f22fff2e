// kiln_add_module, as this folder's CMakeLists.txt calls it.
#include <kiln/kiln.hpp>
#include <kiln/module_file.hpp>

#include "tests/modules/support.hpp"

namespace kiln::test {
namespace {

TEST(AddModule, EmbeddedModulesOfAProgramAndItsStaticLibraryRunWithNoCompiler) {
  const Module library = Executor("cpu").system_library();
  EXPECT_EQ(library.kernel("answer").call<int>(2), 42);
  EXPECT_EQ(library.kernel("answer").call<int>(3), 43);
  EXPECT_EQ(library.kernel("seven").call<int>(), 7);
  EXPECT_THAT(read_text("/proc/self/maps"), Not(HasSubstr("libkiln_compiler")));
}

TEST(AddModule, TheFileHoldsWhatWasAskedFor) {
  const ModuleInfo info = inspect_module_file(KILN_IN_PROGRAM);
  EXPECT_EQ(info.images.at(0).target.name, "x86-64");
  EXPECT_EQ(describe_variant(info.kernels.at(0), info.images[0].entries.at(1).variant), "step=2");
}

}  // namespace
}  // namespace kiln::test
