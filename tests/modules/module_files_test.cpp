// Module files through the public API.
#include <kiln/kiln.hpp>
#include <kiln/module_file.hpp>

#include "tests/modules/support.hpp"

namespace kiln::test {
namespace {

constexpr const char* kSource = R"(#include <kiln/kernel.hpp>
using namespace kiln;
KILN_KERNEL void scale(Index<1> i, View<float> y, View<const float> x, Const<int> k) {
  y[i] = k * x[i];
})";

void expect_scales(const Executor& executor, const Module& module) {
  const Tensor x = executor.upload(std::vector<float>{1, 2, 3, 4});
  const Tensor y = executor.zeros<float>({4});
  const Kernel scale = module.kernel("scale");
  scale.launch({4}, y, x, -2);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(-2, -4, -6, -8));
  scale.launch({4}, y, x, 3);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(3, 6, 9, 12));
  scale.launch({2}, y, x.slice(0, 0, 4, 2), -2);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(-2, -6, 9, 12));
  scale.launch({4}, y, y, 5);
  EXPECT_THAT(y.to_vector<float>(), ElementsAre(-10, -30, 45, 60));
}

TEST(ModuleFiles, Format1StillRuns) {
  const Executor executor("cpu");
  const Module module = executor.load(KILN_FILES "/format1.kiln");
  const Tensor x = executor.upload(std::vector<float>{1, 2, 3});
  const Tensor total = executor.zeros<double>({});
  module.kernel("scale").launch({3}, x, 2, total);
  module.kernel("scale").launch({2}, x.slice(0, 0, 3, 2), 10, total);
  EXPECT_THAT(x.to_vector<float>(), ElementsAre(20, 4, 60));
  EXPECT_EQ(total.item<double>(), 92);
  EXPECT_EQ(module.kernel("halve").call<int>(8), 4);
  EXPECT_THAT(error_of(ErrorCode::kernel_failed, [&] { module.kernel("halve").call<int>(7); }),
              AllOf(HasSubstr("format1.cpp:12"), HasSubstr("7 is odd")));
}

TEST(ModuleFiles, PrecompiledVariantsServeEveryLaunchWithNoCompile) {
  const BuiltModule built = build_module(
      kSource, {.targets = {"x86-64", "x86-64-v4", "x86-64"}, .specializations = {"scale:k=-2"}});
  const ModuleInfo info = inspect_module(built.bytes, "a.kiln");
  ASSERT_THAT(info.images, SizeIs(2));
  EXPECT_EQ(info.portable_bytes, 0U);
  std::vector<std::string> variants;
  for (const Entry& entry : info.images[1].entries) {
    variants.push_back(describe_variant(info.kernels[0], entry.variant));
  }
  EXPECT_THAT(
      variants,
      ElementsAre("general", "unit stride: y, x; unaliased: y, x", "general; over active cells",
                  "k=-2", "k=-2; unit stride: y, x; unaliased: y, x", "k=-2; over active cells"));

  const CacheStats before = cache_stats();
  const Executor executor("cpu");
  expect_scales(executor, executor.load(built.bytes, "a.kiln"));
  EXPECT_EQ(cache_stats().image_compiles + cache_stats().image_hits,
            before.image_compiles + before.image_hits);
}

TEST(ModuleFiles, PortableBitcodeIsCompiledForTheDevice) {
  const BuiltModule built = build_module(kSource, {.targets = {"portable"}});
  EXPECT_THAT(inspect_module(built.bytes, "a.kiln").images, IsEmpty());
  const Executor executor("cpu");
  expect_scales(executor, executor.load(built.bytes, "a.kiln"));
}

TEST(ModuleFiles, AFileSaysNothingOfTheFoldersItWasBuiltIn) {
  const TemporaryFolder folder;
  const std::string header = folder.write("include/k.hpp", "constexpr int kUnused = 1;");
  const BuildOptions options{{.include_dirs = {folder / "include"}}, {"host", "portable"}};
  const std::string source = std::string("#include \"k.hpp\"\n") + kSource;
  const BuiltModule built = build_module(source, options);
  EXPECT_THAT(built.headers, ElementsAre(header));
  const std::string text(reinterpret_cast<const char*>(built.bytes.data()), built.bytes.size());
  EXPECT_EQ(text.find(folder.path()), std::string::npos);
  EXPECT_EQ(text.find(fs::current_path()), std::string::npos);
  EXPECT_TRUE(build_module(source, options).bytes == built.bytes);
}

TEST(ModuleFiles, MistakesAreNamed) {
  EXPECT_THAT(error_of(ErrorCode::unsupported, [] { build_module(kSource, {.targets = {"z80"}}); }),
              HasSubstr("z80"));
  const Executor executor("cpu");
  EXPECT_THAT(error_of(ErrorCode::not_found, [&] { executor.load("absent.kiln"); }),
              HasSubstr("cannot read 'absent.kiln': No such file"));
  EXPECT_THAT(error_of(ErrorCode::invalid_file, [&] { executor.load(KILN_FILES "/format1.cpp"); }),
              HasSubstr("format1.cpp' is not a Kiln module file"));
  EXPECT_THAT(error_of(ErrorCode::compile_failed,
                       [&] { executor.compile_file(KILN_FILES "/format1.kiln"); }),
              HasSubstr("is a module file, not source"));

  const TemporaryFolder folder;
  fs::resize_file(folder.write("huge.kiln", ""), std::uint64_t{1} << 31U);
  EXPECT_THAT(error_of(ErrorCode::invalid_file, [&] { executor.load(folder / "huge.kiln"); }),
              HasSubstr("huge.kiln' is larger than the limit"));
}

TEST(ModuleFiles, AModuleLeavesTheSystemLibraryWithItsRegistration) {
  const std::string file = read_text(KILN_FILES "/format1.kiln");
  {
    const EmbeddedModule embedded("format1", bytes_of(file));
    EXPECT_EQ(Executor("cpu").system_library().kernel("halve").call<int>(10), 5);
  }
  error_of(ErrorCode::not_found, [] { Executor("cpu").system_library().kernel("halve"); });
}

}  // namespace
}  // namespace kiln::test
