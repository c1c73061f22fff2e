// `kiln build`, `kiln inspect`, `kiln devices` and the help.
#include "tests/cli/command.hpp"

namespace kiln::test {
namespace {

using Build = Command;
using Program = Command;

const std::string kSmall = "#include <kiln/kernel.hpp>\nKILN_KERNEL int get() { return VALUE; }\n";

TEST_F(Program, HelpGoesToStdoutAndBadUsageToStderr) {
  EXPECT_THAT(output_of("kiln --help"), AllOf(HasSubstr("devices"), HasSubstr("inspect")));
  EXPECT_THAT(output_of("kiln run --help"), AllOf(HasSubstr("--save"), HasSubstr("Examples")));
  EXPECT_THAT(output_of("kiln --version"), testing::StartsWith("kiln "));
  EXPECT_THAT(failure_of("kiln", 2), HasSubstr("Usage"));
  EXPECT_THAT(failure_of("kiln bake", 2), HasSubstr("bake"));
  EXPECT_THAT(failure_of("kiln build sim.cpp", 2), HasSubstr("--output is required"));
  EXPECT_THAT(failure_of("kiln run sim.cpp tally --rnage 3", 2), HasSubstr("--rnage"));
}

TEST_F(Program, ListsDevices) {
  EXPECT_THAT(output_of("kiln devices"), AllOf(HasSubstr("cpu: "), HasSubstr("x86-64")));
}

TEST_F(Build, InspectShowsWhatWasBuilt) {
  output_of(
      "kiln build --target x86-64-v2 --target portable --specialize shift:by=1 sim.cpp "
      "--fast-math --no-bounds-checks -DSIZES=1,2 -o sim.kiln");
  const std::string signature = "  axpy<float>(Index<1>, View<float32> y, View<const float32> x";
  EXPECT_THAT(output_of("kiln inspect sim.kiln"),
              AllOf(HasSubstr("sim.kiln: format 1"), HasSubstr(signature),
                    HasSubstr("bounds checks off, fast math on, -DSIZES=1,2\n"),
                    HasSubstr("  x86-64-v2, "), HasSubstr("    shift (general)\n"),
                    HasSubstr("    shift (by=1)\n"), HasSubstr("  portable, ")));
  EXPECT_THAT(output_of("kiln inspect sim.cpp"), HasSubstr(signature));
}

TEST_F(Build, EmitsNativeCode) {
  folder_.write("small.cpp", kSmall);
  output_of("kiln build small.cpp -D VALUE=1 --emit native -o small.so");
  EXPECT_EQ(read_text(folder_ / "small.so").substr(0, 4), "\177ELF");
}

TEST_F(Build, TheDepfileListsTheHeadersThatWereRead) {
  folder_.write("my headers/$v#.hpp", "#define VALUE 5\n");
  folder_.write("small.cpp", "#include \"$v#.hpp\"\n" + kSmall);
  output_of("kiln build small.cpp -I 'my headers' -o 'a b.kiln' --depfile a.d");
  const std::string root = fs::canonical(folder_.path());
  EXPECT_EQ(read_text(folder_ / "a.d"), "a\\ b.kiln: \\\n  " + root + "/small.cpp \\\n  " + root +
                                            "/my\\ headers/$$v\\#.hpp\n");
  EXPECT_EQ(output_of("kiln run 'a b.kiln' get"), "return = 5\n");
}

TEST_F(Build, AFailedBuildChangesNoFile) {
  folder_.write("old.kiln", "old");
  folder_.write("small.cpp", kSmall);
  folder_.write("none.cpp", "int f();");
  const std::set<std::string> before = folder_.names();
  for (const auto& [line, reason] : std::vector<std::pair<std::string, std::string>>{
           {"small.cpp", "small.cpp:2:"},
           {"none.cpp", "has no kernel"},
           {"small.cpp -DVALUE --target z80", "z80"},
           {"small.cpp -DVALUE --specialize get:r=2", "'r' is not a Const parameter"},
           {"small.cpp --emit native --target host --target x86-64", "takes one --target"},
           {"small.cpp -DVALUE --depfile small.cpp", "'small.cpp' is an input"}}) {
    EXPECT_THAT(failure_of("kiln build -o old.kiln " + line), HasSubstr(reason));
  }
  EXPECT_EQ(read_text(folder_ / "old.kiln"), "old");
  EXPECT_EQ(read_text(folder_ / "small.cpp"), kSmall);
  EXPECT_EQ(folder_.names(), before);
}

TEST_F(Build, ABrokenModuleIsNeverTakenForSource) {
  const std::string whole = read_text(KILN_TESTS "/image/files/format1.kiln");
  folder_.write("empty.kiln", "");
  folder_.write("half.bin", whole.substr(0, whole.size() / 2));
  EXPECT_THAT(failure_of("kiln inspect empty.kiln"), HasSubstr("'empty.kiln' is truncated"));
  EXPECT_THAT(failure_of("kiln run half.bin halve value=2"), HasSubstr("'half.bin' is truncated"));
}

TEST_F(Build, TheBuildIdFollowsTheKernelRuntimeAndTheCompiler) {
  const std::string write_id = "cmake -DROOT=\"$PWD\" -DVERSION=1 -DOUTPUT=id -P '" KILN_TESTS
                               "/../cmake/WriteBuildId.cmake' && cat id";
  std::set<std::string> ids;
  for (const char* text : {"old", "new"}) {
    for (const char* file : {"kernel/include/a.hpp", "image/a.cpp", "compiler/a.cpp"}) {
      folder_.write(file, text);
      ids.insert(output_of(write_id));
    }
  }
  EXPECT_EQ(ids.size(), 6U);
}

TEST_F(Build, AmdCodeNeedsNoRocmAndNoOtherProgram) {
  folder_.write("k.cpp",
                "#include <kiln/kernel.hpp>\n"
                "KILN_KERNEL void k(kiln::Index<1> i, kiln::View<int> x) { x[i] += 1; }");
  const Outcome built =
      shell("PATH=./none ROCM_PATH=./none KILN_AMDGPU_MATH=./none.bc LD_DEBUG=files '" KILN_PROGRAM
            "' build k.cpp --target gfx942 -o k.kiln");
  ASSERT_EQ(built.status, 0) << built.err;
  for (const char* part : {"comgr", "amdhip", "hsa-runtime", "ld.lld"})
    EXPECT_THAT(built.err, Not(HasSubstr(part)));
  EXPECT_THAT(output_of("kiln inspect k.kiln"), HasSubstr("  gfx942, "));
}

}  // namespace
}  // namespace kiln::test
