// The conformance kernels, through the vendors' tools. With KILN_TEST_EVERY_CHIP, as
// `ci/full gpu-images` sets it, each file goes to each chip; otherwise to one of each vendor's.
#include <cstdlib>
#include <filesystem>
#include <set>

#include "tests/gpu_targets/support.hpp"
#include "tests/gpu_targets/vendor_tools.hpp"

namespace kiln::test {
namespace {

const std::vector<std::string> kNvidiaChips{"sm_75", "sm_80",  "sm_86", "sm_89",
                                            "sm_90", "sm_100", "sm_120"};
const std::vector<std::string> kAmdChips{"gfx90a", "gfx1030", "gfx942", "gfx1100", "gfx1201"};
constexpr std::size_t kAmdChipsOfDebiansComgr = 2;

bool tries_every_chip() { return std::getenv("KILN_TEST_EVERY_CHIP") != nullptr; }

struct Case {
  std::string file;
  std::string chip;
};

void PrintTo(const Case& test, std::ostream* out) { *out << test.file << "_" << test.chip; }

// Math has a test of its own below, since its conformance kernels take long.
std::vector<Case> cases() {
  std::set<std::string> files;
  for (const auto& entry :
       std::filesystem::directory_iterator(KILN_ROOT "/tests/conformance/kernels")) {
    if (entry.path().extension() == ".cpp") files.insert(entry.path().stem());
  }
  if (!tries_every_chip()) files.erase("math");
  std::vector<Case> all;
  std::size_t turn = 0;
  for (const std::string& file : files) {
    if (tries_every_chip()) {
      for (const std::string& chip : kNvidiaChips) all.push_back({file, chip});
      for (const std::string& chip : kAmdChips) all.push_back({file, chip});
    } else {
      all.push_back({file, kNvidiaChips[turn % kNvidiaChips.size()]});
      all.push_back({file, kAmdChips[turn++ % kAmdChipsOfDebiansComgr]});
    }
  }
  return all;
}

class ConformanceKernels : public testing::TestWithParam<Case> {};

TEST_P(ConformanceKernels, PassTheVendorsTool) {
  const auto& [file, chip] = GetParam();
  const Image image = image_of_file("tests/conformance/kernels/" + file + ".cpp", chip);
  SKIP_WITHOUT_TOOL_FOR(chip);
  EXPECT_TRUE(vendor_accepts(image));
}

INSTANTIATE_TEST_SUITE_P(, ConformanceKernels, testing::ValuesIn(cases()),
                         testing::PrintToStringParamName());

// With no index and no view, a kernel has one variant.
const std::string kEveryFunction = R"(
  #pragma clang diagnostic ignored "-Wnan-infinity-disabled"
  #include "math_functions.hpp"
  #define KERNEL(name, expression, ...)                                        \
    template <class T> KILN_KERNEL T apply_##name(T x, T y) { return expression; } \
    template float apply_##name(float, float);                                 \
    template double apply_##name(double, double);
  MATH_FUNCTIONS(KERNEL)
  KILN_KERNEL double ten(float x) { return __builtin_exp10f(x) + __builtin_exp10(x); })";

struct Library {
  std::string name;
  std::string path;
  std::string chip;
};

void PrintTo(const Library& test, std::ostream* out) { *out << test.name << "_" << test.chip; }

std::vector<Library> libraries() {
  std::vector<Library> all;
  const auto add = [&](const std::string& name, const std::string& path,
                       const std::vector<std::string>& chips) {
    for (const std::string& chip : chips) {
      all.push_back({name, path, chip});
      if (!tries_every_chip()) return;
    }
  };
  add("libdevice", "/usr/local/cuda/nvvm/libdevice/libdevice.10.bc", kNvidiaChips);
  add("libclc", "/usr/lib/clc/nvptx64--.bc", kNvidiaChips);
  add("ocml", "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc", kAmdChips);
  add("libclc", "/usr/lib/clc/amdgcn-amd-amdhsa.bc", kAmdChips);
  if (const char* newer = std::getenv("KILN_TEST_OCML")) add("newer_ocml", newer, kAmdChips);
  return all;
}

class EveryMathFunction : public testing::TestWithParam<Library> {};

TEST_P(EveryMathFunction, Compiles) {
  const auto& [name, path, chip] = GetParam();
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is not installed";
  const Setting library(chip.starts_with("sm_") ? "KILN_CUDA_MATH" : "KILN_AMDGPU_MATH", path);
  CompileOptions options{.include_dirs = {KILN_ROOT "/tests/conformance/kernels"}};
  std::vector<Image> images{image_of(kEveryFunction, chip, options)};
  options.fast_math = true;
  if (tries_every_chip()) images.push_back(image_of(kEveryFunction, chip, options));
  SKIP_WITHOUT_TOOL_FOR(chip);
  for (const Image& image : images) EXPECT_TRUE(vendor_accepts(image));
}

INSTANTIATE_TEST_SUITE_P(, EveryMathFunction, testing::ValuesIn(libraries()),
                         testing::PrintToStringParamName());

TEST(VendorTools, RefuseAnImageThatIsDamagedOrLacksAKernel) {
  for (const char* chip : {"gfx90a", "sm_90"}) {
    SKIP_WITHOUT_TOOL_FOR(chip);
    Image image = image_of("KILN_KERNEL int one() { return 1; }", chip);
    EXPECT_TRUE(vendor_accepts(image));
    Image other = image;
    other.entries[0].symbol = "absent";
    EXPECT_FALSE(vendor_accepts(other));
    image.code.resize(image.code.size() * 2 / 3);
    EXPECT_FALSE(vendor_accepts(image));
  }
}

}  // namespace
}  // namespace kiln::test
