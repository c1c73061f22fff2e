// Ways in which code that LLVM retargets to a GPU is wrong with no error, or ends the process.
#include "tests/gpu_targets/support.hpp"
#include "tests/gpu_targets/vendor_tools.hpp"

namespace kiln::test {
namespace {

const std::string kScale = "KILN_KERNEL void scale(Index<1> i, View<float> x) { x[i] *= 2; }";
const std::string kSum = "KILN_KERNEL void sum(Index<1> i, Sum<int> total) { total += i[0]; }";

std::size_t count_of(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

std::string first_kernel(const std::string& source, const std::string& target) {
  const Image image = image_of(source, target);
  return listing_of(image, image.entries.at(0));
}

TEST(Traps, AnOrderedAtomicUpdateKeepsItsOrderInPtx) {
  const auto update = [](const std::string& order) {
    return first_kernel(
        "KILN_KERNEL int add(View<int, 0> x) { return __atomic_fetch_add(&*x, 1, __ATOMIC_" +
            order + "); }",
        "sm_75");
  };
  EXPECT_THAT(update("RELAXED"), AllOf(HasSubstr("atom.global.add"), Not(HasSubstr("fence"))));
  EXPECT_THAT(update("ACQUIRE"), ContainsRegex("atom.global.add[^;]*;\\s*fence.acq_rel.gpu"));
  EXPECT_THAT(update("RELEASE"), ContainsRegex("fence.acq_rel.gpu;\\s*atom.global.add"));
  EXPECT_THAT(update("SEQ_CST"),
              ContainsRegex("fence.sc.gpu;\\s*atom.global.add[^;]*;\\s*fence.acq_rel.gpu"));
}

// A lane that waits for another lane of its wave waits for ever on AMD.
TEST(Traps, AFailureIsClaimedByOneSwapAndNeverWaitedFor) {
  const Setting keep("KILN_AMDGPU_KEEP_IR", "1");
  const Workshop shop;
  shop.write("image", bytes_of(image_of(kScale, "gfx1100")));
  const std::string tool = "llvm-objcopy --dump-section .kiln.ir=ir.bc image copy && opt ir.bc ";
  EXPECT_EQ(count_of(shop.run(tool + "-S"), " = cmpxchg "), 3U);  // One in each variant.
  // The only loop is that of the last variant, over a list.
  const std::string cycles = shop.run(tool + "-disable-output '-passes=print<cycles>'");
  EXPECT_THAT(cycles, ContainsRegex("kiln_scale_0\n.*kiln_scale_1\n.*kiln_scale_2\n +depth=1"));
  EXPECT_EQ(count_of(cycles, "depth="), 1U);
}

TEST(Traps, LocalArraysMoveToAmdsPrivateSpaceAndAreNeverDynamic) {
  const std::string source = R"(
    KILN_KERNEL void tally(View<int> x) {
      int counts[500] = {};
      for (int i = 0; i < x.size(); ++i) ++counts[x[i]];
      x[0] = counts[x[1]];
    })";
  const Setting keep("KILN_AMDGPU_KEEP_IR", "1");
  EXPECT_THAT(listing_of(image_of(source, "gfx942")),
              AllOf(HasSubstr("scratch_store"), Not(HasSubstr("flat_store")),
                    Not(ContainsRegex("uses_dynamic_stack: +true"))));
  EXPECT_THAT(
      refusal_of("KILN_KERNEL int f(int n) { int a[n]; a[0] = n; return a[n / 2]; }", "sm_75"),
      HasSubstr("variable length arrays are not supported"));
}

TEST(Traps, EachEntryIsAKernelThatADriverCanFind) {
  const Image ptx = image_of(kSum, "sm_90");
  const std::string object = listing_of(image_of(kSum, "gfx942"));
  for (const Entry& entry : ptx.entries) {
    EXPECT_EQ(entry.partial_bytes, 8U);
    for (const std::string& symbol : {entry.symbol, entry.symbol + "_finish"}) {
      EXPECT_THAT(bytes_of(ptx), HasSubstr(".visible .entry " + symbol + "("));
      EXPECT_THAT(object, HasSubstr(" " + symbol + ".kd\n"));
    }
  }
  EXPECT_THAT(bytes_of(ptx), Not(HasSubstr(".func")));
}

TEST(Traps, StructsTravelWholeInOneParameterOrElseInMemory) {
  const auto source = [](int words) {
    return "struct Block { double at[" + std::to_string(words) +
           "]; };  KILN_KERNEL double pick(Block block, int i) { return block.at[i]; }";
  };
  // The launch takes 104 bytes, and `i` and the result's address 8 each.
  for (const auto& [words, bytes] : {std::pair{2, "136"}, {113, "1024"}, {114, "104"}}) {
    EXPECT_THAT(
        first_kernel(source(words), "sm_75"),
        AllOf(HasSubstr(std::string("_param_0[") + bytes + "]\n)"), Not(HasSubstr(".local"))));
    const std::string object = listing_of(image_of(source(words), "gfx1100"));
    EXPECT_THAT(object, ContainsRegex(std::string("kernarg_segment_size: +") + bytes + "\n"));
    EXPECT_THAT(object, ContainsRegex("private_segment_fixed_size: +0\n"));
    EXPECT_EQ(count_of(object, ".value_kind:"), 1U);
  }
}

TEST(Traps, AddressesReadFromMemoryAreStillGlobal) {
  const std::string source = R"(
    struct Many { View<float> views[50]; };
    KILN_KERNEL void add(Index<1> i, Many many, Sum<float> total) {
      total += many.views[0][i] += many.views[49][i];
    })";
  EXPECT_THAT(
      listing_of(image_of(source, "sm_90")),
      AllOf(HasSubstr("_param_0[104]"), HasSubstr("st.shared"),
            Not(ContainsRegex("\t(ld|st|atom)(\\.relaxed\\.gpu)?\\.(v[24]|[bsuf][0-9]|add|cas)"))));
  EXPECT_THAT(listing_of(image_of(source, "gfx942")),
              AllOf(HasSubstr("ds_write"), Not(ContainsRegex("flat_(load|store|atomic)"))));
}

// Version 5 is a feature of the device, and so is tested with the variants.
TEST(Traps, CodeObjectsAreVersion4AndNeedNoHiddenArgument) {
  // The ELF header counts them from version 2.
  EXPECT_THAT(listing_of(image_of(kSum, "gfx90a")),
              AllOf(ContainsRegex("ABI Version: +2\n"), Not(HasSubstr("hidden_"))));
}

TEST(Traps, FloatAtomicsAreNativeWhereTheChipHasThem) {
  const std::string source = R"(
    KILN_KERNEL void add(Index<1> i, View<float> x, View<double> y) {
      atomic_add(x[i / 2], 1.0f);
      atomic_add(y[i / 2], 1.0);
    })";
  const auto single = HasSubstr("global_atomic_add_f32");
  const auto precise = HasSubstr("global_atomic_add_f64");
  EXPECT_THAT(first_kernel(source, "gfx90a"), AllOf(single, precise));
  EXPECT_THAT(first_kernel(source, "gfx942"), AllOf(single, precise));
  EXPECT_THAT(first_kernel(source, "gfx1100"), AllOf(single, Not(precise)));
  EXPECT_THAT(first_kernel(source, "gfx1201"),
              AllOf(single, HasSubstr("SCOPE_DEV"), Not(HasSubstr("SCOPE_SYS"))));
  EXPECT_THAT(first_kernel(source, "gfx1030"), Not(single));
  EXPECT_THAT(
      first_kernel(source, "sm_75"),
      AllOf(HasSubstr("global.add.f32"), HasSubstr("global.add.f64"), Not(HasSubstr(".sys"))));
}

TEST(Traps, ReductionsFollowTheWidthOfTheChipsWaves) {
  for (const auto& [chip, width, steps] : {std::tuple{"gfx90a", "64", 6U},
                                           {"gfx942", "64", 6U},
                                           {"gfx1030", "32", 5U},
                                           {"gfx1100", "32", 5U},
                                           {"gfx1201", "32", 5U}}) {
    const Image image = image_of(kSum, chip);
    EXPECT_THAT(listing_of(image), ContainsRegex(std::string("wavefront_size: +") + width)) << chip;
    const std::string kernel = listing_of(image, image.entries[0]);
    EXPECT_EQ(count_of(kernel, "ds_bpermute_b32"), steps) << chip;
    // What a wave wrote must have arrived before it meets the others.
    EXPECT_THAT(kernel,
                ContainsRegex("ds_(write|store)_b32.*(lgkmcnt\\(0\\)|dscnt 0x0).*s_barrier"))
        << chip;
  }
  const std::string ptx = first_kernel(kSum, "sm_80");
  EXPECT_EQ(count_of(ptx, "shfl.sync"), 5U);
  EXPECT_EQ(count_of(ptx, "bar.sync"), 1U);
  EXPECT_EQ(count_of(ptx, "atom.") + count_of(ptx, "\tred."), 1U);
}

TEST(Traps, MathIntrinsicsAndRemaindersGoToTheLibrary) {
  const auto source = [](const std::string& type, const std::string& body) {
    return "declare " + type + " @llvm.sin(" + type + ")\ndefine " + type + " @f(" + type +
           " %x, " + type + " %y) \"kiln-kernel\"=\"T x, T y -> T\" {\n %r = " + body + "\n ret " +
           type + " %r }";
  };
  for (const auto& [type, name] :
       {std::pair<std::string, std::string>{"float", "float32"}, {"double", "float64"}}) {
    for (const std::string& body :
         {"call " + type + " @llvm.sin(" + type + " %x)", "frem " + type + " %x, %y"}) {
      std::string text = source(type, body);
      text.replace(text.find("T x, T y -> T"), 13, name + " x, " + name + " y -> " + name);
      for (const std::string chip : {"sm_90", "gfx1100"}) {
        EXPECT_THAT(listing_of(image_of(text, chip, {}, "sim.ll")),
                    AllOf(Not(HasSubstr("sin.approx")), Not(HasSubstr("v_sin_f32"))));
        const Setting none(chip == "sm_90" ? "KILN_CUDA_MATH" : "KILN_AMDGPU_MATH", "/no/such.bc");
        EXPECT_THAT(refusal_of(text, chip, "sim.ll"), HasSubstr("'/no/such.bc' cannot serve"));
      }
    }
  }
}

TEST(Traps, PtxHasTheOldestVersionThatNamesItsChipAndServesNewerChips) {
  for (const auto& [chip, version] : {std::pair{"sm_75", "6.3"},
                                      {"sm_80", "7.0"},
                                      {"sm_86", "7.1"},
                                      {"sm_89", "7.8"},
                                      {"sm_90", "7.8"},
                                      {"sm_100", "8.6"},
                                      {"sm_120", "8.7"}}) {
    EXPECT_THAT(bytes_of(image_of(kSum, chip)),
                HasSubstr(std::string(".version ") + version + "\n.target " + chip + "\n"));
  }
  SKIP_WITHOUT_TOOL_FOR("sm_75");
  EXPECT_TRUE(vendor_accepts(image_of(kSum, "sm_75"), "sm_120"));
}

TEST(Traps, AnUnknownChipOrFunctionIsRefusedBeforeLlvmSeesIt) {
  for (const std::string chip :
       {"gfx", "gfx9999", "gfx600", "gfx11-generic", "gfx90a:xnack+", "fiji", "sm_", "sm_70",
        "sm_77", "sm_090", "sm_90a", "sm_99999999999"}) {
    EXPECT_THAT(refusal_of(kScale, chip), AllOf(HasSubstr("'" + chip + "' is not a target"),
                                                HasSubstr("sm_75"), HasSubstr("gfx942")));
  }
  EXPECT_THAT(refusal_of("int other(); KILN_KERNEL int f() { return other(); }", "gfx942"),
              HasSubstr("'other()' is called but not defined"));
}

}  // namespace
}  // namespace kiln::test
