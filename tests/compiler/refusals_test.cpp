// What some device could not run is refused by name and line, on the CPU as well.
#include "tests/compiler/support.hpp"

namespace kiln::test {
namespace {

struct Refusal {
  const char* name;
  const char* source;  // The fault is on line 2.
  const char* cause;
};

void PrintTo(const Refusal& refusal, std::ostream* out) { *out << refusal.name; }  // NOLINT

class Refusals : public testing::TestWithParam<Refusal> {};

TEST_P(Refusals, NameTheCauseAndTheLine) {
  EXPECT_TRUE(holds(compile_error(kPrelude + GetParam().source), {"sim.cpp:2:", GetParam().cause}));
}

// clang-format off
constexpr Refusal kRefusals[] = {
    {"Recursion", "int fib(int n) {\n return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
     "KILN_KERNEL int k(int n) { return fib(n); }", "'fib(int)' is recursive"},
    {"MutualRecursion", "int a(int); int b(int n)\n { return a(n); }\n"
     "int a(int n) { return n ? b(n - 1) : 0; } KILN_KERNEL int k(int n) { return a(n); }", "recursion"},
    {"RecursionThroughAPointer", "struct F { int (*f)(F, int); };\n int go(F s, int n) { return n ? s.f(s, n - 1) + 1 : 0; }\n"
     "KILN_KERNEL int k(int n) { return go(F{go}, n); }", "recursion"},
    {"FunctionPointer", "int a() { return 1; } int b() { return 2; }\n"
     "KILN_KERNEL int k(int n) { int (*f[])() = {a, b}; return f[n](); }", "indirect call"},
    {"VirtualFunction", "struct A { virtual int f() { return 1; } }; struct B : A { int f() { return 2; } };\n"
     "KILN_KERNEL int k(int n) { A a; B b; return (n ? &a : &b)->f(); }", "virtual function"},
    {"UndefinedFunction", "float missing(float);\nKILN_KERNEL float k(float x) { return missing(x); }",
     "function 'missing(float)' is called but not defined"},
    {"CLibrary", "extern \"C\" int printf(const char*, ...);\nKILN_KERNEL void k() { printf(\"a\"); }", "'printf'"},
    {"MathWithTheWrongType", "namespace n { extern \"C\" int scalbln(int); }\nKILN_KERNEL int k(int x) { return n::scalbln(x); }", "scalbln"},
    {"SpecialFunction", "KILN_KERNEL double k(double x) {\n return std::cyl_bessel_j(0, x); }", "'cyl_bessel_j'"},
    {"OtherMathFunction", "extern \"C\" double j0(double);\nKILN_KERNEL double k(double x) { return j0(x); }", "'j0"},
    {"New", "KILN_KERNEL int k(int n) {\n int* p = new int[n]; return p[0]; }", "operator new"},
    {"InlineAssembly", "KILN_KERNEL void k() {\n asm volatile(\"trap;\"); }", "inline assembly"},
    {"HugeArray", "KILN_KERNEL float k(int n) {\n float big[1 << 20];\n"
     " for (int i = 0; i < n; ++i) big[i] = i; return big[n / 2]; }", "local array of 4194304 bytes"},
    {"RunTimeArray", "KILN_KERNEL float k(int n) {\n float a[n];\n a[0] = 1; return a[n - 1]; }", "variable length arrays are not supported"},
    {"Alloca", "KILN_KERNEL char k(int n) {\n char* p = (char*)__builtin_alloca(n); *p = 1; return p[n - 1]; }", "sized at run time"},
    {"MutableGlobal", "int count;\nKILN_KERNEL int k() { return ++count; }", "global variable 'count'"},
    {"StaticLocal", "KILN_KERNEL int k() { static int calls;\n return ++calls; }", "calls"},
    {"GlobalSetAtStartUp", "float f(); const float scale = f();\nKILN_KERNEL float k() { return scale; }", "make it constexpr"},
    {"UndefinedVariable", "extern const int limit;\nKILN_KERNEL int k() { return limit; }", "'limit' is used but not defined"},
    {"WideInteger", "KILN_KERNEL long k(long a, long b) {\n return (__int128)a * b / 3; }", "i128"},
    {"Half", "KILN_KERNEL float k(float a) {\n return _Float16(a) * _Float16(a); }", "half"},
    {"VectorType", "typedef float V __attribute__((vector_size(16))); KILN_KERNEL float k(float a)\n { V v{a}; return (v * v)[0]; }", "<4 x float>"},
    {"TargetBuiltin", "KILN_KERNEL int k() {\n return __nvvm_read_ptx_sreg_tid_x(); }", "builtin 'llvm.nvvm"},
    {"ComputedGoto", "KILN_KERNEL int k(int n) {\n void* to = n ? &&a : &&b; goto *to; a: return 1; b: return 2; }", "label's address"},
    {"Variadic", "int first(int n, ...) { return n; }\nKILN_KERNEL int k() { return first(1, 2); }", "takes '...'"},
    {"ByteAtomic", "KILN_KERNEL void k(View<char> v) {\n __atomic_fetch_add(&v[0], 1, 0); }", "32- or 64-bit"},
    {"Exception", "KILN_KERNEL void k() {\n throw 1; }", "exceptions"},
    {"MissingReturn", "KILN_KERNEL int k(int n) { if (n) return 1;\n }", "does not return a value"},
    {"LiteralDivisionByZero", "KILN_KERNEL int k(int n) {\n return n / 0; }", "division by zero"},
    {"PointerParameter", "KILN_KERNEL void k(Index<1> i,\n float* p) {}", "use a View"},
    {"PointerInAStruct", "struct S { int* p; }; KILN_KERNEL void k(\nView<S> v) {}", "use a View"},
    {"ReferenceParameter", "KILN_KERNEL void k(\nint& n) {}", "by value"},
    {"LongDoubleParameter", "KILN_KERNEL void k(\nlong double x) {}", "long double"},
    {"NotTriviallyCopyable", "struct S { S(const S&); int n; }; KILN_KERNEL void k(\nS s) {}", "trivially copyable"},
    {"ViewOfViews", "KILN_KERNEL void k(\nView<View<int>> v) {}", "can only be a kernel's parameter"},
    {"IndexNotFirst", "KILN_KERNEL void k(int n,\n Index<1> i) {}", "first parameter"},
    {"ReturnWithAnIndex", "\nKILN_KERNEL int k(Index<1> i) { return 1; }", "cannot return a value"},
    {"Overload", "KILN_KERNEL void k(int) {}\nKILN_KERNEL void k(float) {}", "also named 'k'"},
    {"MemberFunction", "struct S {\n KILN_KERNEL void k() {} };", "member function"},
    {"TooFewFields", "KILN_KERNEL void k(int n) {\n KILN_PRINT(\"n\", n); }", "fewer {} fields"},
    {"TooManyFields", "KILN_KERNEL void k(int n) {\n KILN_ASSERT(n, \"{} {}\", n); }", "more {} fields"},
    {"WrongSpecification", "KILN_KERNEL void k(int n) {\n KILN_PRINT(\"{:.2f}\", n); }", "format \"{:.2f}\""},
    {"MissingHeader", "\n#include <vector>\n", "'vector' file not found"},
    {"EndlessHeader", "\n#include \"/dev/zero\"\n", "/dev/zero"},
    {"CompileTime", "\nconst char* when = __TIME__;", "date or time"},
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(, Refusals, testing::ValuesIn(kRefusals),
                         [](const auto& test) { return test.param.name; });

TEST(Refusal, AssemblyAtFileScope) {
  EXPECT_TRUE(holds(compile_error("asm(\"nop\");"), {"sim.cpp", "inline assembly"}));
}

TEST(Refusal, CallsThatDoubleAtEachLevel) {
  const std::string source = kPrelude + R"(
    template <int Depth> float f(float x) {
      if constexpr (Depth == 0) return x * x + 1; else return f<Depth - 1>(f<Depth - 1>(x));
    }
    KILN_KERNEL float k(float x) { return f<40>(x); })";
  EXPECT_TRUE(holds(compile_error(source), {"sim.cpp:3:", "once its calls are inlined"}));
}

TEST(Refusal, ArgumentsPastTheLimit) {
  const std::string source =
      kPrelude + "struct S { float x[9000]; }; KILN_KERNEL float k(S s) { return s.x[0]; }";
  EXPECT_TRUE(holds(compile_error(source), {"kernel 'k'", "pass large values in a tensor"}));
}

TEST(Refusal, AHugeReduction) {
  EXPECT_TRUE(holds(compile_error(kPrelude + "KILN_KERNEL void k(Sum<Vec<int, 1025>> bins) {}"),
                    {"'bins'", "over 1024 numbers"}));
}

TEST(Refusal, AReservedName) {
  const std::string source =
      kPrelude + R"(int f(int) asm("kiln.fail"); KILN_KERNEL int k(int n) { return f(n); })";
  EXPECT_TRUE(holds(compile_error(source), {"'kiln.fail' is reserved"}));
}

TEST(Refusal, SparesTablesNamedLikeAnEntryOrALibraryFunction) {
  const Module module = uncached_executor().compile(kPrelude + R"(
    const int a[2] asm("memset") = {1, 2}, b[2] asm("kiln_k_0") = {10, 20};
    KILN_KERNEL int k(int n) { int z[999] = {}; z[n] = 1; return a[n] + b[n] + z[n * n]; })");
  EXPECT_EQ(module.kernel("k").call<int>(1), 23);
}

TEST(Refusal, SparesWhatNoKernelReaches) {
  const Module module = uncached_executor().compile(kPrelude + R"(
    int host_only(int n) { asm("nop"); return *new int(n ? host_only(n - 1) : 0); }
    constexpr int factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }
    KILN_KERNEL int k() { constexpr int value = factorial(5); return value; })");
  EXPECT_EQ(module.kernel("k").call<int>(), 120);
}

}  // namespace
}  // namespace kiln::test
