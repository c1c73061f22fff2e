// The machine code that the CPU target makes, seen through a disassembler and a debugger.
#include <sstream>

#include "tests/compiler/support.hpp"

namespace kiln::test {
namespace {

std::string disassemble(const std::string& kernel, const std::string& options) {
  const Workshop shop;
  shop.write("sim.cpp", "#include <cmath>\n" + kPrelude + kernel);
  return shop.run("kiln build sim.cpp --emit native -o sim.so " + options +
                  " && llvm-objdump -d sim.so");
}

constexpr const char* kAxpy =
    "KILN_KERNEL void axpy(Index<1> i, View<float> y, View<const float> x, float a) {\n"
    "  y[i] += a * x[i];\n}";

TEST(CpuCode, UsesTheFullVectorWidthOfEachLevel) {
  EXPECT_TRUE(holds(disassemble(kAxpy, "--target x86-64-v3"), {"vmulps", "ymm"}));
  EXPECT_TRUE(holds(disassemble(kAxpy, "--target x86-64-v4"), {"vmulps", "zmm"}));
  const std::string baseline = disassemble(kAxpy, "--target x86-64");
  EXPECT_TRUE(holds(baseline, {"mulps"}));
  EXPECT_FALSE(holds(baseline, {"ymm"}));
}

TEST(CpuCode, FusesOnlyUnderFastMath) {
  EXPECT_FALSE(holds(disassemble(kAxpy, "--target x86-64-v3"), {"vfmadd"}));
  EXPECT_TRUE(holds(disassemble(kAxpy, "--target x86-64-v3 --fast-math"), {"vfmadd"}));
}

TEST(CpuCode, SumsInVectorsWithoutFastMath) {
  EXPECT_TRUE(holds(disassemble("KILN_KERNEL void k(Index<1> i, View<const double> x, "
                                "Sum<double> s) { s += x[i]; }",
                                "--target x86-64-v3 --no-bounds-checks"),
                    {"vaddpd", "ymm"}));
}

TEST(CpuCode, CallsVectorMathAtFullWidth) {
  const std::string kernel =
      "KILN_KERNEL void k(Index<1> i, View<float> x) { x[i] = std::erf(std::exp(x[i])); }";
  const std::string code = disassemble(kernel, "--target x86-64-v4 --fast-math --no-bounds-checks");
  EXPECT_TRUE(holds(code, {"_ZGVeN16v_erff"}));
  EXPECT_FALSE(holds(code, {"expf"}));
}

TEST(CpuCode, ComputesCommonMathInVectorsWhereThereIsFusedMultiplyAdd) {
  const std::string kernel =
      "KILN_KERNEL void k(Index<1> i, View<double> x) { x[i] = std::log(x[i]); }";
  const std::string code = disassemble(kernel, "--target x86-64-v3 --no-bounds-checks");
  EXPECT_TRUE(holds(code, {"vdivpd", "ymm"}));
  EXPECT_FALSE(holds(code, {"<log@plt>"}));
  EXPECT_TRUE(holds(disassemble(kernel, "--target x86-64-v2"), {"<log@plt>"}));
}

TEST(CpuCode, StreamsOutputsAndPrefetchesForStencils) {
  const std::string start =
      "KILN_KERNEL void k(Index<2> p, View<float, 2> v, View<const float, 2> u) {";
  EXPECT_TRUE(
      holds(disassemble(start + "v[p] = 2 * u[p]; }", "--target x86-64-v3"), {"vmovnt", "sfence"}));
  const std::string stencil =
      disassemble(start + "v[p] += u[p] + u(p[0] + 1, p[1]); }", "--target x86-64-v3");
  EXPECT_TRUE(holds(stencil, {"prefetch"}));
  EXPECT_FALSE(holds(stencil, {"movnt"}));
}

TEST(CpuCode, AccumulatesWithoutALockWhereAThreadOwnsTheMemory) {
  const std::string code = disassemble(
      "KILN_KERNEL void k(Index<1> i, View<int> bins, View<const int> x) {\n"
      "  atomic_xor(bins[x[i]], 0x5a5a);\n}",
      "--target x86-64-v3");
  int locked = 0, plain = 0;
  std::istringstream lines(code);
  // The disassembler puts a prefix on a line of its own.
  for (std::string before, line; std::getline(lines, line); before = line) {
    if (line.find("xorl\t$0x5a5a") == std::string::npos) continue;
    ++(before.ends_with("lock") ? locked : plain);
  }
  EXPECT_GT(locked, 0);
  EXPECT_GT(plain, 0);
}

TEST(CpuCode, GdbStopsOnAKernelsLine) {
  const Workshop shop;
  shop.write("sim.cpp",
             "#include <kiln/kernel.hpp>\n"
             "KILN_KERNEL void count(kiln::Index<1> i, kiln::Sum<int> total) {\n"
             "  const int square = int(i) * int(i);\n"
             "  total += square;\n"
             "}\n");
  EXPECT_TRUE(holds(shop.run("gdb -batch -nx -ex 'set breakpoint pending on' -ex 'break sim.cpp:4' "
                             "-ex run -ex backtrace --args "
                             "kiln run sim.cpp count --device cpu --debug --range 3"),
                    {"Breakpoint 1", "count () at ", "sim.cpp:4", "total += square;"}));
}

}  // namespace
}  // namespace kiln::test
