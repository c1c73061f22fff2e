// What makes the cache hit or miss, with the real compiler.
#include <gnu/libc-version.h>

#include <latch>
#include <thread>

#include "core/modules/compiler_loader.hpp"
#include "core/modules/program.hpp"
#include "platform/host_cpu.hpp"
#include "tests/modules/processes.hpp"
#include "tests/modules/support.hpp"

namespace kiln::test {

// The linker sends each call of compiler_build_id() here.
std::string_view pretended_build_id;
std::string_view real_build_id() asm("__real__ZN4kiln17compiler_build_idEv");
std::string_view chosen_build_id() asm("__wrap__ZN4kiln17compiler_build_idEv");
std::string_view chosen_build_id() {
  return pretended_build_id.empty() ? real_build_id() : pretended_build_id;
}

namespace {

// Named by a macro, so a kernel's name shows which header or option was compiled.
const std::string kKernel = R"(
#include <kiln/kernel.hpp>
#ifndef NAME
#define NAME plain
#endif
KILN_KERNEL int NAME(kiln::Const<int> k) { return k; })";

const DeviceInfo kDevice{.targets = {"x86-64"}};

Variant with_value(std::uint64_t value) { return {{{.fixed = true, .value = value}}}; }

class Cache : public testing::Test {
 protected:
  Cache() { ::setenv("KILN_COMPILER_LIBRARY", KILN_BUILT_COMPILER, /*replace=*/0); }

  std::shared_ptr<Program> compile(const std::string& text,
                                   const CompileOptions& options = {}) const {
    return Program::compile({folder_ / "sim.cpp", text}, options, cache_);
  }
  std::string name_in(const std::string& text, const CompileOptions& options = {}) const {
    return compile(text, options)->kernels().at(0).signature.name;
  }
  std::uint64_t sources() const { return cache_stats().source_compiles - before_.source_compiles; }
  std::uint64_t images() const { return cache_stats().image_compiles - before_.image_compiles; }

  TemporaryFolder folder_;
  CacheOptions cache_{.directory = folder_ / "a/new/cache"};
  CacheStats before_ = cache_stats();
};

TEST_F(Cache, ValuesABATakeTwoCompiles) {
  const Image a = *compile(kKernel)->code_for(0, with_value(1), kDevice).image;
  const Image b = *compile(kKernel)->code_for(0, with_value(2), kDevice).image;
  EXPECT_NE(a.code, b.code);
  EXPECT_EQ(*compile(kKernel)->code_for(0, with_value(1), kDevice).image, a);
  EXPECT_EQ(sources(), 1U);
  EXPECT_EQ(images(), 2U);
  EXPECT_EQ(cache_stats().source_hits - before_.source_hits, 2U);
  EXPECT_EQ(cache_stats().image_hits - before_.image_hits, 1U);
}

TEST_F(Cache, EachTargetAndFeatureSetHasItsOwnEntry) {
  const std::vector<DeviceInfo> devices{
      kDevice,
      {.targets = {"x86-64-v3"}},
      {.targets = {"x86-64"}, .features = {"cpu=" + platform::host_cpu().fingerprint}}};
  const auto program = compile(kKernel);
  for (int round = 0; round < 2; ++round) {
    for (const DeviceInfo& device : devices) {
      EXPECT_EQ(program->code_for(0, {}, device).image->target,
                (Target{device.targets[0], device.features}));
    }
  }
  EXPECT_EQ(images(), 3U);
}

TEST_F(Cache, EachOptionHasItsOwnEntries) {
  const std::vector<CompileOptions> all{
      {},           {.bounds_checks = false}, {.fast_math = true}, {.debug = true},
      {.lanes = 4}, {.defines = {"NAME=b"}}};
  for (int round = 0; round < 2; ++round) {
    for (const CompileOptions& options : all) compile(kKernel, options)->code_for(0, {}, kDevice);
  }
  EXPECT_EQ(sources(), all.size());
  EXPECT_EQ(images(), all.size());
  EXPECT_EQ(name_in(kKernel, all.back()), "b");
}

TEST_F(Cache, AChangedHeaderMissesEvenWithTheSameSizeAndTime) {
  const std::string source = "#include \"outer.hpp\"" + kKernel;
  folder_.write("outer.hpp", "#include \"inner.hpp\"\n");
  const std::string header = folder_.write("inner.hpp", "#define NAME one\n");
  const auto time = fs::last_write_time(header);
  EXPECT_EQ(name_in(source), "one");
  EXPECT_EQ(name_in(source), "one");
  EXPECT_EQ(sources(), 1U);
  fs::last_write_time(folder_.write("inner.hpp", "#define NAME two\n"), time);
  EXPECT_EQ(name_in(source), "two");
  fs::remove(header);
  EXPECT_THAT(error_of(ErrorCode::compile_failed, [&] { compile(source); }),
              HasSubstr("inner.hpp"));
}

TEST_F(Cache, ANewHeaderThatHidesTheOldOneMisses) {
  const std::string source = "#include \"sub/name.hpp\"" + kKernel;
  const CompileOptions options{.include_dirs = {folder_ / "early", folder_ / "late"}};
  folder_.write("late/sub/name.hpp", "#define NAME late\n");
  EXPECT_EQ(name_in(source, options), "late");
  EXPECT_EQ(name_in(source, options), "late");
  EXPECT_EQ(sources(), 1U);
  folder_.write("early/sub/name.hpp", "#define NAME early\n");
  EXPECT_EQ(name_in(source, options), "early");
  folder_.write("sub/name.hpp", "#define NAME beside\n");
  EXPECT_EQ(name_in(source, options), "beside");
}

TEST_F(Cache, AHeaderThatWasOnlyAskedAboutCounts) {
  const std::string source = "#if __has_include(\"x.hpp\")\n#define NAME found\n#endif" + kKernel;
  EXPECT_EQ(name_in(source), "plain");
  folder_.write("x.hpp", "");
  EXPECT_EQ(name_in(source), "found");
  fs::remove(folder_ / "x.hpp");
  EXPECT_EQ(name_in(source), "plain");
}

TEST_F(Cache, TheWorkingFolderCountsOnlyWhereAPathIsRelativeToIt) {
  const fs::path home = fs::current_path();
  for (const std::string name : {"one", "two"}) {
    folder_.write(name + "/name.hpp", "#define NAME " + name + "\n");
    fs::current_path(folder_ / name);
    const auto program = Program::compile({"a.cpp", "#include \"name.hpp\"" + kKernel}, {}, cache_);
    EXPECT_EQ(program->kernels().at(0).signature.name, name);
    Program::compile({"b.cpp", kKernel}, {}, cache_);
  }
  fs::current_path(home);
  EXPECT_EQ(sources(), 3U);
}

TEST_F(Cache, AFileEmbeddedFromTheWorkingFolderIsNotSharedWithOthers) {
  const fs::path home = fs::current_path();
  const std::string source =
      "#pragma clang diagnostic ignored \"-Wc23-extensions\"\n#include <kiln/kernel.hpp>\n"
      "template <int> KILN_KERNEL void k() {}\ntemplate void k<\n#embed \"byte\"\n>();";
  for (const std::string letter : {"A", "B"}) {
    folder_.write(letter + "/byte", letter);
    fs::current_path(folder_ / letter);
    EXPECT_EQ(name_in(source), letter == "A" ? "k<65>" : "k<66>");
  }
  fs::current_path(home);
}

TEST_F(Cache, AHeaderSavedDuringTheCompileKeepsTheResultOut) {
  folder_.write("name.hpp", "#define NAME one\n");
  // The compile is logged before its result is stored.
  const Logger previous = set_logger(
      [&](LogLevel, std::string_view) { folder_.write("name.hpp", "#define NAME two\n"); });
  compile("#include \"name.hpp\"" + kKernel);
  set_logger(previous);
  EXPECT_THAT(folder_.names(), ElementsAre("name.hpp"));
}

TEST_F(Cache, AChangedSignatureMissesEvenWithTheSameCode) {
  const auto image_for = [&](const std::string& type) {
    const std::string source = "define float @k(ptr %g, float %a) \"kiln-kernel\"=\"" + type +
                               " g, float32 a -> float32\" { ret float %a }";
    return compile(source)->code_for(0, {}, kDevice).image->code;
  };
  const auto first = image_for("Vec<float32, 2>");
  EXPECT_NE(image_for("Vec<float32, 8>"), first);
  EXPECT_EQ(image_for("Vec<float32, 2>"), first);
  EXPECT_EQ(images(), 2U);
}

TEST_F(Cache, KeysNameTheCompilersBuildAndTheLlvmThatItLoads) {
  compile(kKernel);
  const std::string maps = read_text("/proc/self/maps");
  const std::size_t name = maps.find("/libLLVM");
  ASSERT_NE(name, std::string::npos);
  const std::size_t begin = maps.rfind(' ', name) + 1;
  const std::string llvm = maps.substr(begin, maps.find('\n', name) - begin);
  EXPECT_THAT(compiler_version(), AllOf(HasSubstr(std::string(compiler_build_id())),
                                        HasSubstr(std::to_string(fs::file_size(llvm)))));
  EXPECT_THAT(compiler_version(), HasSubstr(gnu_get_libc_version()));
}

TEST_F(Cache, DamagedEntriesCostOneRecompileAndOneWarning) {
  const Warnings warnings;
  const Image first = *compile(kKernel)->code_for(0, {}, kDevice).image;
  for (const auto& entry : fs::directory_iterator(cache_.directory)) {
    std::fstream(entry.path()).seekp(200) << "damage";
  }
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(*compile(kKernel)->code_for(0, {}, kDevice).image, first);
  }
  EXPECT_EQ(sources(), 2U);
  EXPECT_EQ(images(), 2U);
  EXPECT_THAT(warnings.messages(), ElementsAre(HasSubstr("is damaged")));
}

TEST_F(Cache, AHitRepeatsTheCompilersWarnings) {
  const Warnings warnings;
  for (int round = 0; round < 2; ++round) compile("#warning careful" + kKernel);
  EXPECT_EQ(sources(), 1U);
  EXPECT_THAT(warnings.messages(), ElementsAre(HasSubstr("careful"), HasSubstr("careful")));
}

TEST_F(Cache, TurnedOffItTouchesNoFile) {
  cache_.enabled = false;
  for (int round = 0; round < 2; ++round) compile(kKernel)->code_for(0, {}, kDevice);
  EXPECT_EQ(images(), 2U);
  EXPECT_THAT(folder_.names(), IsEmpty());
}

TEST_F(Cache, SimultaneousFirstCompilesEachFindTheirKernel) {
  constexpr int kThreads = 6;
  std::latch start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, name = "k" + std::to_string(thread / 2)] {
      start.arrive_and_wait();
      const auto program = compile(kKernel, {.defines = {"NAME=" + name}});
      EXPECT_EQ(program->code_for(program->find(name), {}, kDevice).image->entries[0].kernel, name);
    });
  }
}

TEST_F(Cache, AnotherBuildOfTheCompilerMisses) {
  for (const char* build : {"", "another build", ""}) {
    pretended_build_id = build;
    compile(kKernel)->code_for(0, {}, kDevice);
  }
  EXPECT_EQ(sources(), 2U);
  EXPECT_EQ(images(), 2U);
}

TEST_F(Cache, EachGpuChipHasItsOwnEntry) {
  const std::vector<DeviceInfo> devices{{.targets = {"sm_80"}},
                                        {.targets = {"sm_90"}},
                                        {.targets = {"gfx90a"}},
                                        {.targets = {"gfx1100"}},
                                        {.targets = {"gfx1100"}, .features = {"code-object-v5"}}};
  const auto program = compile(kKernel);
  for (int round = 0; round < 2; ++round) {
    for (const DeviceInfo& device : devices)
      EXPECT_EQ(program->code_for(0, {}, device).image->target.name, device.targets[0]);
  }
  EXPECT_EQ(images(), devices.size());
}

}  // namespace
}  // namespace kiln::test
