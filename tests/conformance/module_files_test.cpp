#include <optional>

#include "tests/conformance/fixture.hpp"

namespace kiln::test {
namespace {

class ModuleFiles : public Conformance {
 protected:
  ModuleFiles() : Conformance("queue") {}

  void SetUp() override {
    const char* compiler = std::getenv("KILN_COMPILER_LIBRARY");
    if (compiler != nullptr && std::string(compiler).find("kiln_kit_") != std::string::npos)
      GTEST_SKIP() << "a kit cannot build module files";
  }

  static std::vector<std::byte> file_of(const std::string& kernels,
                                        const std::vector<std::string>& targets) {
    return build_module("#include <kiln/kernel.hpp>\nusing namespace kiln;\n" + kernels,
                        {.targets = targets})
        .bytes;
  }

  std::optional<ErrorCode> refusal(std::span<const std::byte> file) const {
    try {
      exec.load(file, "bad.kiln");
    } catch (const Error& error) {
      return error.code();
    }
    return std::nullopt;
  }
};

TEST_F(ModuleFiles, OneServesEveryBackEndAndBadOnesAreErrors) {
  const std::string source = "KILN_KERNEL void add(Index<1> i, View<int> x) { x[i] += 3; }";
  const std::string own = exec.info().targets.front();
  const auto file = file_of(
      source, {"x86-64", "sm_75", own.starts_with("gfx") ? own : "gfx1100", "vulkan", "wasm32"});
  EXPECT_EQ(refusal(std::span(file).first(file.size() / 2)), ErrorCode::invalid_file);
  EXPECT_EQ(refusal(file_of(source, {own == "wasm32" ? "x86-64" : "wasm32"})),
            ErrorCode::unsupported);
  const Tensor x = exec.upload(std::vector{1, 2});
  exec.load(file, "all.kiln").kernel("add").launch({2}, x);
  EXPECT_EQ(x.to_vector<int>(), (std::vector{4, 5}));
}

TEST_F(ModuleFiles, OneKernelServesTwoLiveFieldsOfOneLayout) {
  const auto file = file_of(R"(
    KILN_KERNEL void put(Field<int> f, int at, int value) {
      KILN_ASSERT(f.block_extent(0, 0) == 8 && f.block_extent(1, 0) == 1);
      f.activate(at) = value;
    }
    KILN_KERNEL void add_up(Index<1> c, Field<const int> f, Sum<int> sum) { sum += f[c]; })",
                            {exec.info().targets.front()});
  const Module module = exec.load(file, "fields.kiln");
  const Layout layout = Layout(1).pointer(4).bitmasked(8);
  const SparseField fields[] = {exec.field<int>(layout), exec.field<int>(layout)};
  for (const int k : {0, 1}) module.kernel("put").launch({}, fields[k], 3 + (20 * k), 5 + k);
  for (const int k : {0, 1}) {
    const Tensor sum = scalar(0);
    module.kernel("add_up").launch(fields[k].active(), fields[k], sum);
    EXPECT_EQ(sum.item<int>(), 5 + k);
  }
}

}  // namespace
}  // namespace kiln::test
