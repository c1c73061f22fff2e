// The C++ front end: diagnostics, macros, names, and what becomes a failure at run time.
#include <array>
#include <numbers>

#include "tests/compiler/support.hpp"

namespace kiln::test {
namespace {

TEST(Cpp, AnErrorHoldsClangsDiagnostics) {
  EXPECT_TRUE(holds(compile_error(kPrelude + "KILN_KERNEL int k() {\n  return nothing;\n}"),
                    {"sim.cpp:2:10: error: use of undeclared identifier 'nothing'", "^"}));
}

TEST(Cpp, CrashPragmasDoNothing) {
  const Module module = uncached_executor().compile(kPrelude + R"(
    #pragma clang __debug crash
    #pragma clang __debug llvm_fatal_error
    #pragma clang __debug parser_crash
    KILN_KERNEL int k() { return 3; })");
  EXPECT_EQ(module.kernel("k").call<int>(), 3);
}

TEST(Cpp, AVeryDeepExpressionDoesNotOverflowTheStack) {
  std::string source = kPrelude + "KILN_KERNEL int k(int n) { return 0";
  for (int i = 0; i < 30'000; ++i) source += "+n";
  EXPECT_EQ(uncached_executor().compile(source + "; }").kernel("k").call<int>(2), 60'000);
}

TEST(Cpp, MacrosMayHaveNamesThatKilnsHeadersUse) {
  CompileOptions options;
  options.defines = {"N=4", "T=double", "size=5", "FLAG"};
  const std::string source = R"(
    #define C 2
    #define axis 1
    #include <kiln/kernel.hpp>
    #include <array>
    #include <cmath>
    KILN_KERNEL T k() { return kiln::Vec<T, N>(1, 2, 3, size)[N - axis] * C + FLAG; })";
  EXPECT_EQ(uncached_executor().compile(source, options).kernel("k").call<double>(), 11);
}

TEST(Cpp, HeadersAreFoundBesideTheSourceAndInIncludeFolders) {
  const Workshop near;
  const Workshop far;
  near.write("near.hpp", "__host__ __device__ inline int near() { return 40; }");
  CompileOptions options;
  options.include_dirs = {
      std::filesystem::path(far.write("far.hpp", "enum { far = 2 };")).parent_path()};
  const std::string path = near.write("sim.cpp", kPrelude + R"(
    #include "near.hpp"
    #include <far.hpp>
    KILN_KERNEL int k() { return near() + far; })");
  EXPECT_EQ(uncached_executor().compile_file(path, options).kernel("k").call<int>(), 42);
}

TEST(Cpp, KernelsAreNamedWithFixedWidthTypes) {
  const Module module = uncached_executor().compile(kPrelude + R"(
    namespace sim { struct P { float x; };
    template <class T, int N, bool B> KILN_KERNEL void k(View<T>) {}
    template void k<long, 3, true>(View<long>);
    template void k<Vec<unsigned char, 2>, -1, false>(View<Vec<unsigned char, 2>>);
    template void k<P, 0, false>(View<P>); }
    namespace { KILN_KERNEL void hidden() {} }
    extern "C" KILN_KERNEL void plain() {})");
  std::vector<std::string> names;
  for (const Signature& kernel : module.kernels()) names.push_back(kernel.name);
  std::ranges::sort(names);
  EXPECT_EQ(names, (std::vector<std::string>{"hidden", "plain", "sim::k<int64_t, 3, true>",
                                             "sim::k<kiln::Vec<uint8_t, 2>, -1, false>",
                                             "sim::k<sim::P, 0, false>"}));
}

TEST(Cpp, OrdinaryCppIsAccepted) {
  const Executor exec = uncached_executor();
  const Module module = exec.compile(kPrelude + R"(
    #include <array>
    static float table[] = {1, 2, 4};
    int twice(int n) { return 2 * n; }
    int apply(int (*f)(int), int n) { return f(n); }
    struct Flags { unsigned long a : 60, b : 10, c : 50; };
    struct Base { View<int> first; };
    struct State : Base { std::array<View<const int>, 2> more; Const<bool> add; };
    struct Empty {};
    KILN_KERNEL float lookup(int n) { return table[n] + apply(twice, n); }
    KILN_KERNEL bool bits(unsigned n, Empty) { Flags f{n, n, n}; return f.b == 5; }
    KILN_KERNEL void inherited(const Index<1>& i, const State& s) {
      if (s.add) s.first[i] = s.more[0][i] + s.more[1][i];
    })");
  struct Empty {};
  EXPECT_EQ(module.kernel("lookup").call<float>(2), 8);
  EXPECT_TRUE(module.kernel("bits").call<bool>(1029, Empty{}));
  const Tensor out = exec.zeros<int>({2});
  module.kernel("inherited")
      .launch({2}, pack(out, pack(exec.upload(std::vector{1, 2}), exec.upload(std::vector{10, 20})),
                        true));
  EXPECT_EQ(out.to_vector<int>(), (std::vector{11, 22}));
}

TEST(Cpp, WhatWouldTrapIsAFailureWithItsLine) {
  const Executor exec = uncached_executor();
  const Module module = exec.compile(kPrelude + R"(KILN_KERNEL void k(int n, View<int> out) {
      if (n == 0) __builtin_trap();
      if (n == 1) __builtin_unreachable();
      int local[3] = {n, n, n};
      out[0] = local[n];
    })");
  const auto failure = [&](int n) {
    module.kernel("k").launch({}, n, exec.zeros<int>({1}));
    return failure_at_wait(exec);
  };
  EXPECT_TRUE(holds(failure(0), {":2: in k: a trap was reached"}));
  EXPECT_TRUE(holds(failure(1), {":3: in k: unreachable code was reached"}));
  EXPECT_TRUE(holds(failure(3), {":5: in k: an index is outside its array"}));
}

TEST(Cpp, StructuredBindingsCanBeConst) {
  const Module module = uncached_executor().compile(kPrelude + R"(
    #include <array>
    struct Two { int a, b; };
    KILN_KERNEL int k(Two two) {
      const auto [a, b] = two;
      const auto& [c, d] = std::array{100, 1000};
      const auto [e, f] = std::pair{a, c};
      return b + d + e + f;
    })");
  EXPECT_EQ(module.kernel("k").call<int>(std::array{1, 10}), 1111);
}

TEST(Cpp, NumbersAreTheHosts) {
  using namespace std::numbers;
  const Module module = uncached_executor().compile(kPrelude + R"(
    #include <array>
    #include <numbers>
    using namespace std::numbers;
    KILN_KERNEL std::array<double, 14> k() {
      return {e, log2e, log10e, pi, inv_pi, inv_sqrtpi, ln2,
              ln10, sqrt2, sqrt3, inv_sqrt3, egamma, phi, pi_v<float>};
    })");
  const std::array<double, 14> expected{e,          log2e,  log10e, pi,         inv_pi,
                                        inv_sqrtpi, ln2,    ln10,   sqrt2,      sqrt3,
                                        inv_sqrt3,  egamma, phi,    pi_v<float>};
  EXPECT_EQ((module.kernel("k").call<std::array<double, 14>>()), expected);
}

}  // namespace
}  // namespace kiln::test
