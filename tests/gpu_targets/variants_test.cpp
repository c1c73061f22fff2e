// Which code the runtime asks for when its device is a GPU.
#include <cstring>

#include "tests/gpu_baseline/image_collector.hpp"
#include "tests/gpu_targets/support.hpp"

namespace kiln::test {
namespace {

constexpr std::int64_t kLimit = std::int64_t{1} << 31U;

const std::string kSource =
    kPrelude +
    "KILN_KERNEL void f(Index<1> i, View<const char> x, Sum<float> s) { s += exp(x[i]); }";

// Takes any address for a tensor, since it runs nothing.
class Collector : public bench::ImageCollector {
 public:
  using ImageCollector::ImageCollector;

  Slab borrow(void* address, std::uint64_t /*bytes*/) override {
    return {kBorrowed, reinterpret_cast<std::uint64_t>(address), nullptr};
  }
  void release(SlabId slab) noexcept override {
    if (slab != kBorrowed) ImageCollector::release(slab);
  }
  void submit(const Command& command) override {
    if (const auto* launch = std::get_if<LaunchCommand>(&command)) {
      last_image = images().at(static_cast<std::size_t>(launch->image) - 1);
      last_entry = last_image.entries.at(launch->entry);
    }
    ImageCollector::submit(command);
  }

  Image last_image;
  Entry last_entry;

 private:
  static constexpr auto kBorrowed = static_cast<SlabId>(~0U);
};

struct Rig {
  explicit Rig(std::vector<std::string> targets, std::vector<std::string> features = {},
               const CacheOptions& cache = {}) {
    DeviceInfo info = Executor("cpu").info();
    info.targets = std::move(targets);
    info.features = std::move(features);
    device = std::make_shared<Collector>(info);
    ExecutorOptions config;
    config.cache = cache;
    executor.emplace(device, config);
  }

  // Launches over a view of `size` bytes that lie `step` apart.
  Variant launch(const Module& module, const Range& range, std::int64_t size = 1,
                 std::int64_t step = 1) const {
    static char anywhere = 0;
    const Tensor all = executor->wrap(&anywhere, {size * step});
    module.kernel("f").launch(range, all.slice(0, 0, size * step, step),
                              executor->empty<float>({}));
    return device->last_entry.variant;
  }

  std::shared_ptr<Collector> device;
  std::optional<Executor> executor;
};

TEST(NarrowVariants, ServeOnlyLaunchesWhoseRangeAndViewsFit31Bits) {
  const Rig rig({"sm_90"});
  const BuiltModule built = build_module(kSource, {.targets = {"sm_90"}});
  for (const Module& module :
       {rig.executor->compile(kSource), rig.executor->load(built.bytes, "sim.kiln")}) {
    EXPECT_TRUE(rig.launch(module, {kLimit - 1}).narrow);
    EXPECT_FALSE(rig.launch(module, {kLimit}).narrow);
    EXPECT_FALSE(rig.launch(module, Range({kLimit}, {kLimit + 1})).narrow);
    EXPECT_FALSE(rig.launch(module, Range({-1}, {1})).narrow);
    EXPECT_TRUE(rig.launch(module, {1}, kLimit - 1).narrow);
    EXPECT_FALSE(rig.launch(module, {1}, kLimit).narrow);
    EXPECT_FALSE(rig.launch(module, {1}, 3, kLimit / 2).narrow);
  }
}

TEST(NarrowVariants, CostACpuNoCompile) {
  const Rig rig({"x86-64"});
  const Module module = rig.executor->compile(kSource);
  EXPECT_FALSE(rig.launch(module, {1}).narrow);
  rig.launch(module, {kLimit});
  EXPECT_EQ(rig.device->images().size(), 1U);
}

TEST(GpuModules, OlderPtxServesANewerChipAndTheNewestThatFitsWins) {
  const BuiltModule built = build_module(kSource, {.targets = {"sm_75", "sm_80", "sm_100"}});
  const Rig rig({"sm_90", "sm_89", "sm_86", "sm_80", "sm_75"});
  rig.launch(rig.executor->load(built.bytes, "sim.kiln"), {1});
  EXPECT_EQ(rig.device->last_image.target.name, "sm_80");
  EXPECT_EQ(rig.device->last_entry.partial_bytes, 8U);
}

TEST(GpuModules, ADeviceWithTheFeatureGetsCodeObjectVersion5) {
  const Rig rig({"gfx942"}, {"code-object-v5"});
  rig.launch(rig.executor->compile(kSource), {1});
  EXPECT_THAT(listing_of(rig.device->last_image),
              AllOf(ContainsRegex("ABI Version: +3\n"), Not(HasSubstr("hidden_"))));
}

TEST(GpuModules, KilnsOwnKernelsNeedNoCompilerOnTheUsualChips) {
  for (const char* chip :
       {"sm_75", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx906"}) {
    const Rig rig({chip}, {}, {.enabled = false});
    const std::uint64_t before = cache_stats().image_compiles;
    rig.executor->empty<float>({8}).slice(0, 0, 8, 2).fill(1.5F);
    EXPECT_EQ(rig.device->last_image.target.name, chip);
    EXPECT_EQ(cache_stats().image_compiles - before, std::strcmp(chip, "gfx906") == 0 ? 1U : 0U);
  }
}

TEST(GpuModules, TheCacheTellsApartMathLibrariesKeptIrAndNarrowness) {
  const Workshop shop;
  const std::string library = shop.write("math.bc", "");
  const std::string source =
      kPrelude + "KILN_KERNEL void f(Index<1>, View<const char>, Sum<float>) {}";
  const auto compiles = [&](std::int64_t items = 1) {
    const Rig rig({"gfx1100"}, {}, {.directory = library + ".cache"});
    const std::uint64_t before = cache_stats().image_compiles;
    rig.launch(rig.executor->compile(source), {items});
    return cache_stats().image_compiles != before;
  };
  const Setting without("KILN_AMDGPU_KEEP_IR", "");
  EXPECT_TRUE(compiles());
  EXPECT_TRUE(compiles(kLimit));
  EXPECT_FALSE(compiles());
  const Setting with("KILN_AMDGPU_KEEP_IR", "1");
  EXPECT_TRUE(compiles());
  const Setting other("KILN_AMDGPU_MATH", library);
  EXPECT_TRUE(compiles());
  EXPECT_FALSE(compiles());
  shop.write("math.bc", "upgraded");
  EXPECT_TRUE(compiles());
}

}  // namespace
}  // namespace kiln::test
