// What GPU code is made of, and what unusual kernels become.
#include "tests/gpu_targets/support.hpp"
#include "tests/gpu_targets/vendor_tools.hpp"

namespace kiln::test {
namespace {

const std::string kStencil = R"(
  KILN_KERNEL void shift(Index<3> p, View<float, 3> to, View<const float, 3> from) {
    to[p] = from(p[0] + 1, p[1] - 1, p[2]);
  })";

// Compiles for both vendors, and has their tools read the result where they are installed.
void expect_accepted(const std::string& source, const std::string& name = "sim.cpp",
                     const CompileOptions& options = {}) {
  std::vector<Image> images;
  for (const char* chip : {"gfx90a", "sm_75", "sm_120"}) {
    images.push_back(image_of(source, chip, options, name));
  }
  EXPECT_THAT(listing_of(image_of(source, "gfx1201", options, name)), HasSubstr("s_endpgm"));
  for (const Image& image : images) {
    SKIP_WITHOUT_TOOL_FOR(image.target.name);
    EXPECT_TRUE(vendor_accepts(image)) << image.target.name;
  }
}

TEST(GpuCode, TheBenchmarksMakeNoGenericAccess) {
  for (const char* file : {"benchmarks/kernels/arrays.cpp", "benchmarks/kernels/mpm.cpp"}) {
    EXPECT_THAT(
        listing_of(image_of_file(file, "sm_90")),
        AllOf(
            HasSubstr("ld.global.nc"), Not(HasSubstr("cvta.param")),
            Not(ContainsRegex("\t(ld|st|atom)(\\.relaxed\\.gpu)?\\.(v[24]|[bsuf][0-9]|add|cas)"))));
    EXPECT_THAT(listing_of(image_of_file(file, "gfx942")),
                AllOf(HasSubstr("global_load"), Not(ContainsRegex("flat_(load|store|atomic)"))));
  }
}

TEST(GpuCode, OnlyAViewThatNothingWritesGoesThroughTheReadOnlyCache) {
  const Image image = image_of(R"(
    KILN_KERNEL void add(Index<1> i, View<double> to, View<const float> from) { to[i] += from[i]; })",
                               "sm_90");
  EXPECT_THAT(listing_of(image, image.entries.at(0)), Not(HasSubstr(".nc")));
  EXPECT_THAT(listing_of(image, image.entries.at(1)),
              AllOf(HasSubstr("ld.global.nc.b32"), HasSubstr("ld.global.b64")));
}

TEST(GpuCode, AnAlignedVariantMovesAnElementInOneAccess) {
  const Image image = image_of(R"(
    KILN_KERNEL void move(Index<1> i, View<Vec<float, 4>> to, View<const Vec<float, 4>> from) {
      to[i] = 2.0f * from[i];
    })",
                               "sm_90");
  const auto wide = ContainsRegex("ld.global(.nc)?.(v4.b32|v2.b64)");
  EXPECT_TRUE(image.entries.at(1).variant.aligned);
  EXPECT_THAT(listing_of(image, image.entries.at(1)), wide);
  EXPECT_THAT(listing_of(image, image.entries.at(0)), Not(wide));
}

TEST(GpuCode, ANarrowVariantComputesOffsetsIn32Bits) {
  const Image image = image_of(kStencil, "sm_90", {.bounds_checks = false});
  const auto wide = ContainsRegex("(mul.lo|mad.lo|setp...)\\.[su]64");
  EXPECT_FALSE(image.entries.at(0).variant.narrow);
  EXPECT_THAT(listing_of(image, image.entries.at(0)), wide);
  EXPECT_TRUE(image.entries.at(1).variant.narrow);
  EXPECT_THAT(listing_of(image, image.entries.at(1)), Not(wide));
  EXPECT_FALSE(image_of(kStencil, "x86-64").entries.at(1).variant.narrow);
}

TEST(GpuCode, ArithmeticIsExactAndUnfusedUnlessMathIsFast) {
  const std::string source =
      "KILN_KERNEL float f(float a, float b, float c) { return sqrt(a * b + c) + a / c; }";
  EXPECT_THAT(listing_of(image_of(source, "sm_90")),
              AllOf(HasSubstr("mul.rn.f32"), HasSubstr("div.rn.f32"), HasSubstr("sqrt.rn.f32"),
                    Not(HasSubstr("fma")), Not(HasSubstr("ftz"))));
  EXPECT_THAT(listing_of(image_of(source, "sm_90", {.fast_math = true})),
              AllOf(HasSubstr("fma.rn.f32"), HasSubstr("approx")));

  const Workshop shop;
  shop.write("image", bytes_of(image_of(source, "gfx942")));
  EXPECT_THAT(shop.run("llvm-objdump -D -j .text -j .rodata image"),
              AllOf(HasSubstr("v_div_fixup_f32"), HasSubstr("float_denorm_mode_32 3")));
  const std::string fusable =
      "KILN_KERNEL float f(float a, float b, float c) { return a * b + c; }";
  EXPECT_THAT(listing_of(image_of(fusable, "gfx942")), Not(ContainsRegex("v_(fma|mad|mac)")));
  EXPECT_THAT(listing_of(image_of(fusable, "gfx942", {.fast_math = true})), HasSubstr("v_fma"));
}

TEST(GpuCode, AMathLibraryIsReadOnlyIfNeededAndMustFit) {
  const Workshop shop;
  shop.write("empty.ll", "target triple = \"nvptx64-nvidia-cuda\"");
  shop.run("llvm-as empty.ll");
  const std::string text = shop.write("text.bc", "no bitcode");
  const std::string empty = text.substr(0, text.rfind('/')) + "/empty.bc";
  const std::string source = "KILN_KERNEL float f(float x) { return erf(x); }";
  const Setting amd("KILN_AMDGPU_MATH", empty);
  EXPECT_THAT(refusal_of(source, "gfx942"),
              AllOf(HasSubstr("it is for 'nvptx64-nvidia-cuda'"), HasSubstr("KILN_AMDGPU_MATH")));
  const Setting lacking("KILN_CUDA_MATH", empty);
  EXPECT_THAT(refusal_of(source, "sm_90"), HasSubstr("it has no 'erff'"));
  const Setting unreadable("KILN_CUDA_MATH", text);
  EXPECT_THAT(refusal_of(source, "sm_90"), HasSubstr("text.bc' cannot serve"));
  expect_accepted("KILN_KERNEL float f(float x) { return sqrt(floor(x)) + lround(ldexp(x, 3)); }");
}

TEST(GpuCode, DebugKeepsLinesInCodeThatIsStillOptimised) {
  const std::string source =
      kStencil + "KILN_KERNEL void f(float x, Max<float> m) { m.combine(exp(x)); }";
  EXPECT_THAT(bytes_of(image_of(source, "sm_90", {.debug = true})),
              AllOf(ContainsRegex("\\.file\t[0-9]+ \"[^\"]*sim.cpp\""), HasSubstr(".loc\t"),
                    HasSubstr(".target sm_90\n"), Not(HasSubstr(".local"))));
  EXPECT_THAT(listing_of(image_of(source, "gfx942", {.debug = true})), HasSubstr(".debug_line"));
  expect_accepted(source, "sim.cpp", {.debug = true});
}

TEST(GpuCode, TheCommandLineWritesTheImageAlone) {
  const Workshop shop;
  shop.write("sim.cpp", kPrelude + kStencil);
  for (const std::string chip : {"sm_90", "gfx942"}) {
    shop.run("kiln build sim.cpp --emit native -o image --target " + chip);
    EXPECT_EQ(shop.read("image"), bytes_of(image_of(kStencil, chip))) << chip;
  }
}

TEST(GpuCode, TheIrIsKeptOnlyOnRequestAndIsNotLoaded) {
  const Setting without("KILN_AMDGPU_KEEP_IR", "");
  EXPECT_THAT(listing_of(image_of(kStencil, "gfx90a")), Not(HasSubstr(".kiln.ir")));
  const Setting with("KILN_AMDGPU_KEEP_IR", "1");
  const Image image = image_of(kStencil, "gfx90a");
  EXPECT_THAT(listing_of(image), ContainsRegex("\\.kiln\\.ir +PROGBITS +0{16} "));
  SKIP_WITHOUT_TOOL_FOR("gfx90a");
  EXPECT_TRUE(vendor_accepts(image));
}

TEST(GpuCode, OtherChipsThatLlvmKnowsWorkToo) {
  const std::string source =
      "KILN_KERNEL void f(Index<1> i, Min<double> m) { m.combine(log(i[0])); }";
  for (const char* chip :
       {"gfx700", "gfx803", "gfx906", "gfx950", "gfx1010", "gfx1151", "gfx1250"}) {
    EXPECT_THAT(bytes_of(image_of(source, chip)), HasSubstr(std::string("amdhsa--") + chip));
  }
  EXPECT_THAT(bytes_of(image_of(source, "sm_121")), HasSubstr(".target sm_121"));
}

TEST(UnusualKernels, AtomicsOnLocalsBecomePlain) {
  const std::string sure = R"(
    KILN_KERNEL float f(int i) {
      float own[40] = {};
      atomic_add(own[i], 1.0f);
      atomic_compare_and_swap(own[i / 2], 1.0f, 2.0f);
      return atomic_load(own[i / 3]);
    })";
  const std::string unsure = R"(
    KILN_KERNEL long g(int i, View<long> x) {
      long own[40] = {};
      return atomic_add(i > 3 ? own[i] : x[i], 1) + own[i / 2];
    })";
  EXPECT_THAT(listing_of(image_of(sure, "sm_90", {.bounds_checks = false})),
              Not(HasSubstr("atom")));
  EXPECT_THAT(listing_of(image_of(unsure, "sm_90")), HasSubstr("isspacep.local"));
  expect_accepted(sure + unsure);
}

TEST(UnusualKernels, EveryAtomicOperationOrderAndScopeCompiles) {
  std::string body;
  const auto add = [&](std::initializer_list<std::string> parts) {
    for (const std::string& part : parts) body += part;
    body += '\n';
  };
  for (const std::string type : {"i32", "i64"}) {
    for (const char* operation : {"xchg", "sub", "nand", "max", "umin", "uinc_wrap", "udec_wrap",
                                  "usub_cond", "usub_sat"}) {
      add({"atomicrmw ", operation, " ptr %x, ", type, " 3 acq_rel"});
    }
    add({"cmpxchg weak volatile ptr %x, ", type, " 1, ", type, " 2 release seq_cst"});
  }
  for (const std::string type : {"float", "double"}) {
    for (const char* operation : {"xchg", "fadd", "fsub", "fmin", "fmax", "fminimum", "fmaximum"}) {
      add({"atomicrmw volatile ", operation, " ptr %x, ", type, " 3.0 monotonic"});
    }
    for (const char* order : {"unordered", "seq_cst", "syncscope(\"singlethread\") monotonic"}) {
      add({"load atomic volatile ", type, ", ptr %x ", order, ", align 8"});
      add({"store atomic ", type, " 1.0, ptr %x ", order, ", align 8"});
    }
  }
  add({"fence syncscope(\"no such scope\") acquire\nfence seq_cst"});
  expect_accepted(
      "define void @f(ptr %x) \"kiln-kernel\"=\"View<int64, 0> x\" {\n" + body + "ret void }",
      "sim.ll");
}

TEST(UnusualKernels, EveryPortableIntrinsicCompilesAtOddWidths) {
  std::string body;
  int count = 0;
  const auto use = [&](const std::string& result, const std::string& call) {
    const std::string name = "%r" + std::to_string(count++);
    body += name + " = call " + result + " @llvm." + call + "\n";
    body += "store volatile " + result + " " + name + ", ptr %x\n";
  };
  const auto load = [&](const std::string& type) {
    const std::string name = "%r" + std::to_string(count++);
    body += name + " = load volatile " + type + ", ptr %x\n";
    return type + " " + name;
  };
  for (const std::string type : {"i1", "i8", "i24", "i48", "i64"}) {
    const std::string two = "(" + load(type) + ", " + load(type);
    for (const char* name : {"smin", "sadd.sat", "usub.sat"}) use(type, name + two + ")");
    use(type, "fshl" + two + ", " + load(type) + ")");
    use("i8", "scmp" + two + ")");
    use("{" + type + ", i1}", "smul.with.overflow" + two + ")");
    for (const char* name : {"bitreverse(", "ctpop("}) use(type, name + load(type) + ")");
    use(type, "cttz(" + load(type) + ", i1 0)");
    for (const std::string number : {"float", "double"}) {
      const std::string one = "(" + load(number);
      use(type, "fptoui.sat" + one + ")");
      for (const char* name : {"lround", "llrint"}) use("i64", name + one + ")");
      use(number, "ldexp" + one + ", " + load(type) + ")");
      use("{" + number + ", " + type + "}", "frexp" + one + ")");
    }
  }
  for (const std::string number : {"float", "double"}) {
    const std::string one = "(" + load(number);
    for (const char* name : {"maximum", "minimumnum"})
      use(number, name + one + ", " + load(number) + ")");
    use(number, "roundeven" + one + ")");
    use("i1", "is.fpclass" + one + ", i32 145)");
  }
  expect_accepted(
      "define void @f(ptr %x) \"kiln-kernel\"=\"View<int64, 0> x\" {\n" + body + "ret void }",
      "sim.ll");
}

TEST(UnusualKernels, TablesCopiesWideBitFieldsAndLargeReductionsCompile) {
  expect_accepted(R"(
    constexpr float kFirst[] = {1, 2, 3}, kSecond[] = {4, 5, 6};
    struct Row { char tag; const float* values; };
    constexpr Row kRows[] = {{'a', kFirst + 1}, {'b', kSecond}, {}};
    const char* const kNames[] = {"one", "two"};
    struct [[gnu::packed]] Bits { unsigned long a : 7, b : 60, c : 63, d : 30; };
    constexpr Bits kBits[] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    struct Big { double at[300]; };
    KILN_KERNEL void f(int i, View<Bits> bits, View<Big> big, View<char> text,
                       Sum<Vec<double, 1000>> histogram) {
      bits[i].b += kBits[i].c + kRows[i].values[i] + kNames[i][i];
      big[i] = big[i + 1];
      __builtin_memmove(&text[0], &text[i], i);
      __builtin_memset(&text[1], i, text[2]);
      Vec<double, 1000> one{};
      one[i] = 1;
      histogram += one;
    })");
}

TEST(UnusualKernels, ATableThatPtxCannotExpressIsRefused) {
  const auto with_table = [](const std::string& table) {
    return table + " KILN_KERNEL int f(int i) { return kTable[i].next != nullptr; }";
  };
  for (const char* chip : {"sm_75", "gfx942"}) {
    EXPECT_THAT(refusal_of(with_table("struct Node { const Node* next; };"
                                      "constexpr Node kTable[2] = {{kTable + 1}, {}};"),
                           chip),
                HasSubstr("a constant is not supported on a GPU, since its pointers lead"));
    EXPECT_THAT(refusal_of(with_table("struct [[gnu::packed]] Node { char c; const char* next; };"
                                      "constexpr Node kTable[2] = {{1, \"a\"}, {}};"),
                           chip),
                HasSubstr("it packs a pointer"));
  }
}

TEST(UnusualKernels, AReductionPastTheChipsLocalMemoryIsAnError) {
  EXPECT_THAT(refusal_of("struct Sums { Sum<Vec<double, 1024>> each[30]; };\n"
                         "KILN_KERNEL void f(Sums) {}",
                         "gfx90a"),
              HasSubstr("exceeds limit"));
}

}  // namespace
}  // namespace kiln::test
