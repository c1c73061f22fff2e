// Kernels handed in as LLVM IR.
#include <atomic>
#include <random>
#include <thread>

#include "tests/compiler/support.hpp"

namespace kiln::test {
namespace {

constexpr const char* kKernels = R"(
@message = private constant [24 x i8] c"item {} is past the end\00"
@kinds = private constant [2 x i8] c"i\00"
declare void @__kiln_fail(ptr, ptr, ptr) noreturn
declare float @sqrtf(float)

define void @scale(i64 %i, ptr %y, i64 %size, i64 %stride, float %a, ptr %total)
    "kiln-kernel"="Index<1> i, View<float32> y, Const<float32> a, Sum<float32> total" {
  %words = alloca i64
  %inside = icmp ult i64 %i, %size
  br i1 %inside, label %work, label %fail
fail:
  store i64 %i, ptr %words
  call void @__kiln_fail(ptr @message, ptr @kinds, ptr %words)
  unreachable
work:
  %offset = mul i64 %i, %stride
  %at = getelementptr i8, ptr %y, i64 %offset
  %old = load float, ptr %at
  %root = call float @sqrtf(float %old)
  %new = fmul float %root, %a
  store float %new, ptr %at
  %sum = load float, ptr %total
  %more = fadd reassoc float %sum, %new
  store float %more, ptr %total
  ret void
}

define i32 @divide(i32 %a, i32 %b) "kiln-kernel"="int32 a, int32 b -> int32" {
  %q = sdiv i32 %a, %b
  ret i32 %q
})";

std::string bitcode() {
  const Workshop shop;
  shop.write("sim.ll", kKernels);
  shop.run("llvm-as sim.ll");
  return shop.read("sim.bc");
}

void expect_it_runs(const std::string& source) {
  const Executor exec = uncached_executor();
  const Module module = exec.compile(source);
  const Tensor y = exec.upload(std::vector<float>{1, 0, 4, 0, 9});
  const Tensor total = exec.zeros<float>({});
  module.kernel("scale").launch({3}, y.slice(0, 0, 5, 2), 2.0f, total);
  EXPECT_EQ(y.to_vector<float>(), (std::vector<float>{2, 0, 4, 0, 6}));
  EXPECT_EQ(total.item<float>(), 12);
  module.kernel("scale").launch({6}, y, 2.0f, total);
  EXPECT_TRUE(holds(failure_at_wait(exec), {"in scale at [5]: item 5 is past the end"}));
  EXPECT_EQ(module.kernel("divide").call<int>(7, 2), 3);
  EXPECT_THROW(module.kernel("divide").call<int>(7, 0), KernelError);
}

TEST(LlvmIr, TextRuns) { expect_it_runs(kKernels); }
TEST(LlvmIr, BitcodeRuns) { expect_it_runs(bitcode()); }

TEST(LlvmIr, WhatClangMakesForTheHostRuns) {
  const Workshop shop;
  shop.write("k.c", "double half(double x, int n) { return x / n; }");
  shop.run(R"(clang -g -O0 -S -emit-llvm k.c &&
              sed -i 's/^attributes #0 = {/& "kiln-kernel"="float64 x, int32 n -> float64"/' k.ll)");
  EXPECT_EQ(uncached_executor().compile(shop.read("k.ll")).kernel("half").call<double>(3, 2), 1.5);
}

TEST(LlvmIr, MistakesAreNamed) {
  const auto error = [](const std::string& text) { return compile_error(text, "sim.ll"); };
  const auto kernel = [](const std::string& signature, const std::string& body) {
    return R"(define void @k(i32 %n) "kiln-kernel"=")" + signature + "\" {\n" + body + "\n}\n";
  };
  EXPECT_TRUE(holds(error(kernel("int32 n", "bogus")), {"sim.ll:2:1: error"}));
  EXPECT_TRUE(holds(error(kernel("int32 n", "%a = add i32 %a, 1\nret void")), {"not valid"}));
  EXPECT_TRUE(holds(error(kernel("float32 n", "ret void")), {"needs type void (float)"}));
  EXPECT_TRUE(holds(error(kernel("View<int32, 9> n", "ret void")), {"'k'", "from 0 to 4"}));
  EXPECT_TRUE(holds(error(kernel("int n", "ret void")), {"'int' is not a data type"}));
  EXPECT_TRUE(holds(error(kernel("int32 n", "call void @k(i32 0)\nret void")), {"recursion"}));
  EXPECT_TRUE(holds(error(kernel("int32 n", "call void @llvm.x86.sse2.pause()\nret void")),
                    {"llvm.x86.sse2.pause"}));
  EXPECT_TRUE(holds(error(kernel("int32 n", "%a = alloca <vscale x 4 x i32>\nret void")),
                    {"sized at run time"}));
  EXPECT_TRUE(holds(error(kernel("int32 n", "call void @__kiln_print(i32 %n)\nret void") +
                          "declare void @__kiln_print(i32)"),
                    {"void (ptr, ptr, ptr)"}));
  EXPECT_TRUE(holds(error("target datalayout = \"e-p:32:32\"\n"), {"64-bit pointers"}));
  EXPECT_TRUE(holds(error("declare void @kiln.fail()"), {"reserved"}));
  EXPECT_TRUE(holds(error(R"(define void @0() "kiln-kernel"="" { ret void })"), {"needs a name"}));
  EXPECT_TRUE(
      holds(error("define void @__kiln_fail(ptr, ptr, ptr) { ret void }"), {"only declare"}));
  for (const auto& [value, cause] :
       {std::pair{"call i32 @llvm.llrint.i32.f32(float 1.0)", "llvm.llrint"},
        {"call i8 @llvm.lrint.i8.f32(float 1.0)", "llvm.lrint"},
        {"load volatile i8, ptr ptrauth(ptr null, i32 0)", "signed pointers"},
        {"getelementptr <vscale x 4 x i32>, ptr null, i32 %n", "scalable vectors"}}) {
    EXPECT_TRUE(
        holds(error(kernel("int32 n", std::string("%a = ") + value + "\nret void")), {cause}));
  }
}

TEST(LlvmIr, AFailureWithNoLineTableNamesNoLine) {
  const Executor exec = uncached_executor();
  exec.compile(kKernels, {}, "sim.ll").kernel("divide").launch({}, 7, 0);
  EXPECT_EQ(failure_at_wait(exec), "sim.ll: in divide: integer division by zero");
}

// Reading IR forks, and a fork waits for every compile that is under way.
TEST(LlvmIr, IsReadWhileAnotherThreadMakesMachineCode) {
  const Executor exec = uncached_executor();
  const Kernel same =
      exec.compile(kPrelude + "KILN_KERNEL int k(Const<int> n) { return n; }").kernel("k");
  EXPECT_EQ(same.call<int>(0), 0);
  std::atomic<bool> done = false;
  const std::jthread jit([&] {
    for (int n = 1; n < 12; ++n) EXPECT_EQ(same.call<int>(n), n);
    done = true;
  });
  while (!done) EXPECT_EQ(exec.compile(kKernels).kernels().size(), 2U);
}

TEST(LlvmIr, DamagedBitcodeNeverEndsTheProcess) {
  const std::string whole = bitcode();
  const Executor exec = uncached_executor();
  std::mt19937 random(7);
  int refused = 0;
  for (int round = 0; round < 150; ++round) {
    std::string damaged = whole;
    char& byte = damaged[4 + (random() % (whole.size() - 4))];
    byte = static_cast<char>(byte ^ (1 << (random() % 8)));
    try {
      exec.compile(damaged);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::compile_failed) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 20);
}

}  // namespace
}  // namespace kiln::test
