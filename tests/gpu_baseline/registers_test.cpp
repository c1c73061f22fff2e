// What the benchmark's kernels need of a GPU, in the variants that it launches at full size.
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "benchmarks/process.hpp"
#include "benchmarks/status.hpp"
#include "benchmarks/workloads.hpp"
#include "tests/gpu_baseline/image_collector.hpp"

namespace kiln::bench {
namespace {

struct Launched {
  std::string_view workload;
  Entry entry;
  std::string code;
};

std::vector<Launched> launched_on(const std::string& target) {
  DeviceInfo info = Executor("cpu").info();
  info.targets = {target};
  info.features.clear();

  std::vector<Launched> launched;
  std::vector<Workload> twinned(workloads().begin(), workloads().end());
  std::erase_if(twinned, [](const Workload& workload) { return workload.name == "sparse"; });
  twinned.push_back(*std::ranges::find(algorithm_workloads(), "matmul", &Workload::name));
  for (const Workload& workload : twinned) {
    const auto device = std::make_shared<ImageCollector>(info);
    const Executor executor(device);
    const Module module = open_module(executor, workload.kernels, Settings::peer);
    workload.prepare(executor, module, workload.full.n).run();

    const std::vector<Signature> kernels = module.kernels();
    for (const Image& image : device->images()) {
      const Entry& entry = image.entries.at(0);
      if (std::ranges::count(kernels, entry.kernel, &Signature::name) == 0) continue;  // A fill.
      const auto* bytes = reinterpret_cast<const char*>(image.code.data());
      launched.push_back({workload.name, entry, {bytes, image.code.size()}});
    }
    EXPECT_EQ(launched.empty() ? "" : launched.back().workload, workload.name);
  }
  return launched;
}

class AmdScratch : public testing::TestWithParam<const char*> {};

TEST_P(AmdScratch, NoWorkloadUsesAny) {
  // A key of the code object's MessagePack note. A value of 0 follows it as one byte.
  constexpr std::string_view kKey = ".private_segment_fixed_size";
  for (const auto& [workload, entry, code] : launched_on(GetParam())) {
    std::size_t at = code.find(kKey);
    EXPECT_NE(at, std::string::npos) << entry.kernel;
    for (; at != std::string::npos; at = code.find(kKey, at + 1)) {
      EXPECT_EQ(code.at(at + kKey.size()), 0) << entry.kernel;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, AmdScratch, testing::Values("gfx942", "gfx1100"),
                         [](const auto& chip) { return chip.param; });

#ifdef KILN_PTXAS

struct Usage {
  int registers = -1;
  int local_bytes = -1;  // The stack frame and the spills.
};

// What `ptxas -v` says of each function in a file.
std::map<std::string, Usage> assemble(const std::string& path) {
  const char* command = R"("$0" -v -arch=sm_90 "$1" -o /dev/null 2>&1)";
  std::istringstream words(run_to_success({"sh", "-c", command, KILN_PTXAS, path}).output);
  std::map<std::string, Usage> usages;
  std::string function;
  for (std::string last, word; words >> word; last = word) {
    if (last == "properties" && word == "for") {
      words >> function;
      std::string line;
      std::getline(words >> std::ws, line);
      std::istringstream sizes(line);
      Usage& usage = usages[function];
      usage.local_bytes = 0;
      for (std::string part; std::getline(sizes, part, ',');) usage.local_bytes += std::stoi(part);
    } else if (word == "Used") {
      words >> usages.at(function).registers;
    }
  }
  return usages;
}

std::map<std::string, Usage> assemble_text(const std::string& ptx) {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/kernel.ptx";
  std::ofstream(path) << ptx;
  return assemble(path);
}

// It prints the table of docs/benchmarks.md.
TEST(Registers, NoWorkloadSpillsOrNeedsAQuarterMoreThanItsCudaTwin) {
  std::map<std::string, Usage> twins = assemble(KILN_TWINS_PTX);
  std::string table = "| Workload | Kernel | Kiln | CUDA C++ | Ratio |\n|---|---|---|---|---|\n";
  for (const auto& [workload, entry, code] : launched_on("sm_90")) {
    const std::map<std::string, Usage> usages = assemble_text(code);
    for (const auto& [function, usage] : usages) EXPECT_EQ(usage.local_bytes, 0) << function;

    const auto twin = twins.extract(entry.kernel);
    ASSERT_FALSE(twin.empty()) << entry.kernel << " has no twin in benchmarks/cuda/kernels.cuh";
    const int own = usages.at(entry.symbol).registers;
    const int theirs = twin.mapped().registers;
    EXPECT_GT(own, 0) << entry.kernel;
    EXPECT_LE(own, 1.25 * theirs) << entry.kernel;
    EXPECT_EQ(twin.mapped().local_bytes, 0) << "the twin of " << entry.kernel;
    table += fmt::format("| `{}` | `{}` | {} | {} | {:.2f} |\n", workload, entry.kernel, own,
                         theirs, 1.0 * own / theirs);
  }
  for (const auto& [name, usage] : twins) ADD_FAILURE() << "no workload launches " << name;
  fmt::print("{}", table);
}

TEST(Registers, LocalMemoryIsSeen) {
  const std::map<std::string, Usage> usages = assemble_text(R"(.version 7.8
    .target sm_90
    .address_size 64
    .entry lookup(.param .u64 at) {
      .local .align 4 .b8 table[64];
      .reg .b64 %address, %offset, %slot;
      .reg .b32 %value;
      ld.param.u64 %address, [at];
      ld.global.u64 %offset, [%address];
      mov.u64 %slot, table;
      st.local.u32 [%slot], 1;
      add.u64 %slot, %slot, %offset;
      ld.local.u32 %value, [%slot];
      st.global.u32 [%address], %value;
    })");
  EXPECT_EQ(usages.at("lookup").local_bytes, 64);
}

#else

TEST(Registers, NoWorkloadSpillsOrNeedsAQuarterMoreThanItsCudaTwin) {
  GTEST_SKIP() << "the CUDA Toolkit is not installed";
}

#endif

}  // namespace
}  // namespace kiln::bench
