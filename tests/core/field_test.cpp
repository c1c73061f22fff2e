// The host's side of fields. tests/conformance has what kernels do to them.
#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <kiln/kernel/vec.hpp>
#include <kiln/module_file.hpp>
#include <thread>

#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

constexpr const char* kKernels = KILN_CORE_TEST_DIR "/field_kernels.cpp";
constexpr std::uint64_t kMiB = 1U << 20U;

Layout blocks() { return Layout(2).pointer(16).dense(8); }

double weight(const Executor& exec, const Module& module, const SparseField& field) {
  const Tensor total = exec.zeros<double>({});
  module.kernel("weigh").launch(field.active(), field, total);
  return total.item<double>();
}

TEST(Layouts, GrowByValueAndSayWhatTheyAre) {
  const Layout top = Layout(2).pointer({3, 5});
  const Layout all = top.bitmasked(2).dynamic(100).at({-4, 7});
  EXPECT_EQ(top.extents(), Shape({3, 5}));
  EXPECT_EQ(all.extents(), Shape({6, 10, 100}));
  EXPECT_EQ(all.to_string(), "pointer[3, 5].bitmasked[2, 2].dynamic[100] at [-4, 7, 0]");
}

TEST(Layouts, BadOnesNameTheCause) {
  EXPECT_ERROR(invalid_argument, Layout(5).rank(), "5 axes");
  EXPECT_ERROR(invalid_argument, (void)Layout(2).dense({1, 2, 3}), "2 axes", "[1, 2, 3]");
  EXPECT_ERROR(invalid_argument, (void)Layout(2).pointer({4, 0}), "extent 0 on axis 1");
  EXPECT_ERROR(invalid_argument, (void)Layout(1).pointer(1 << 20).dense(1 << 11), "fit 32 bits");
  EXPECT_ERROR(invalid_argument, (void)Layout(1).dense(9).at(INT32_MAX - 8), "fit 32 bits");
  EXPECT_ERROR(invalid_argument, (void)Layout(1).dynamic(4).dense(2), "follow the dynamic");
  EXPECT_ERROR(invalid_argument, (void)Layout(4).dense(2).dynamic(4), "already has 4");
  EXPECT_ERROR(invalid_argument, (void)Layout(1).dynamic(0), "0 cells");
  const Executor exec("cpu");
  EXPECT_ERROR(invalid_argument, exec.field<int>(Layout(1)), "needs a level");
  EXPECT_ERROR(invalid_argument, exec.field<int>(Layout(3).dense(2048)), "2^31 entries");
}

KILN_ON_EACH_DEVICE(Fields);

TEST_P(Fields, BadArgumentsNameTheCause) {
  const Module module = exec.compile_file(kKernels);
  const Kernel touch = module.kernel("touch");
  const SparseField field = exec.field<float>(blocks());
  const SparseField foreign = open().field<float>(blocks());
  EXPECT_ERROR(invalid_argument, touch.launch({1}, exec.field<int>(blocks()), 1), "'field'",
               "int32");
  EXPECT_ERROR(invalid_argument, touch.launch({1}, exec.field<float>(Layout(1).dense(4)), 1),
               "'field'");
  EXPECT_ERROR(invalid_argument, touch.launch({1}, exec.zeros<float>({4, 4}), 1), "'field'");
  EXPECT_ERROR(invalid_argument, touch.launch({1}, SparseField(), 1), "'field'");
  EXPECT_ERROR(invalid_argument, touch.launch({1}, foreign, 1), "another executor");
  EXPECT_ERROR(invalid_argument, touch.launch(field.active(), field, 1), "rank");
  EXPECT_ERROR(invalid_argument,
               module.kernel("weigh").launch(foreign.active(), field, exec.zeros<double>({})),
               "another executor");
  EXPECT_ERROR(invalid_argument, field.active(2), "no level 2");
  EXPECT_ERROR(invalid_argument, field.reserve(1, 5), "no pool");
  EXPECT_ERROR(invalid_argument, field.fill((Vec<float, 2>{1.0f, 2.0f})), "cannot fill");
  EXPECT_ERROR(invalid_argument, field.copy_from(exec.zeros<int>({4, 4})), "float32", "int32");
  EXPECT_ERROR(invalid_argument, field.copy_to(exec.zeros<float>({4, 4}), Shape{125, 0}),
               "does not lie within");
  EXPECT_ERROR(invalid_argument, field.set_cells({exec.zeros<int>({3, 2}), exec.zeros<float>({2})}),
               "int32[2, 2]");
  EXPECT_THROW(exec.record([&] { field.counts(); }), Error);
  EXPECT_EQ(field.counts()[0].active, 0);
}

TEST_P(Fields, TheMemoryReportHasARowForEachLevel) {
  const SparseField field = exec.field<float>(blocks());
  exec.compile_file(kKernels).kernel("touch").launch({3}, field, 8);
  const MemoryReport report = exec.memory_report();
  ASSERT_EQ(report.fields.size(), 1U);
  ASSERT_EQ(report.fields[0].levels.size(), 2U);
  const LevelReport& top = report.fields[0].levels[0];
  EXPECT_EQ(top.active, 3U);
  EXPECT_EQ(top.capacity, 256U);
  EXPECT_GE(top.used_bytes, sizeof(float) * 3 * 64);
  EXPECT_THAT(report.to_string(), AllOf(HasSubstr("float32[128, 128]"),
                                        HasSubstr("pointer[16, 16]"), HasSubstr("dense[8, 8]")));
}

TEST_P(Fields, TenThousandLiveAtOnce) {
  const Module module = exec.compile_file(kKernels);
  std::vector<SparseField> fields(10'000);
  for (SparseField& field : fields) {
    field = exec.field<float>(Layout(2).pointer(2).dense(2));
    module.kernel("touch").launch({2}, field, 3);
  }
  for (const std::size_t number : {0, 5000, 9999})
    EXPECT_EQ(weight(exec, module, fields[number]), 2);
}

TEST_P(Fields, PoolsStayWithinALimitAndRunOutWithTheirSizes) {
  for (std::uint64_t MemoryOptions::* bound :
       {&MemoryOptions::limit_bytes, &MemoryOptions::arena_bytes}) {
    ExecutorOptions config;
    config.memory.*bound = 16 * kMiB;
    const Executor small = open(config);
    const Module module = small.compile_file(kKernels);
    const SparseField field = small.field<float>(Layout(2).pointer(512).dense(128));
    module.kernel("touch").launch({20}, field, 128);
    EXPECT_EQ(weight(small, module, field), 20);
    EXPECT_ERROR(out_of_memory, field.reserve(512), "bytes");
    module.kernel("touch").launch({512}, field, 128);
    EXPECT_ERROR(kernel_failed, small.wait(), "ran out of blocks", "65536 bytes each");
    EXPECT_GE(weight(small, module, field), 20);
    EXPECT_LE(small.memory_stats().reserved_bytes, 16 * kMiB);
  }
}

TEST_P(Fields, ThreadsShareOne) {
  const Module module = exec.compile_file(kKernels);
  const SparseField field =
      exec.field<float>(Layout(2).pointer(8).bitmasked(8), {.pool_bytes = 4096});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 1; round <= 25; ++round) {
        module.kernel("touch").launch({8}, field, round % 8);
        EXPECT_GE(weight(exec, module, field), 8 * round);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(weight(exec, module, field), 800);
}

TEST_P(Fields, QueuedWorkOutlivesTheHandle) {
  const Module module = exec.compile_file(kKernels);
  const Tensor total = exec.zeros<double>({});
  {
    const SparseField field = exec.field<float>(Layout(2).pointer(256).dense(16));
    module.kernel("touch").launch({100}, field, 16);
    module.kernel("weigh").launch(field.active(), field, total);
  }
  EXPECT_EQ(total.item<double>(), 100);
}

// Only a rebuild undoes what `spoil` does to the list.
TEST(FieldLists, AreKeptWhileNothingIsActivated) {
  const Executor exec("cpu");
  const Module module = exec.compile(R"(
    #include <kiln/kernel.hpp>
    using namespace kiln;
    KILN_KERNEL void touch(Field<int> field, int cell) { field.activate(cell) += 1; }
    KILN_KERNEL void spoil(Field<int> field) { kernel_detail::tree_of(field).entries(1)[0].mask = 0; }
    KILN_KERNEL void visit(Index<1>, Sum<int> visits) { visits += 1; })");
  const SparseField field = exec.field<int>(Layout(1).bitmasked(32));
  const auto visits = [&] {
    const Tensor count = exec.zeros<int>({});
    module.kernel("visit").launch(field.active(), count);
    return count.item<int>();
  };
  module.kernel("touch").launch({}, field, 3);
  EXPECT_EQ(visits(), 1);
  module.kernel("spoil").launch({}, field);
  module.kernel("touch").launch({}, field, 3);
  EXPECT_EQ(visits(), 0);
  module.kernel("touch").launch({}, field, 4);
  EXPECT_EQ(visits(), 2);
}

TEST(FieldKernels, FromAModuleFileServeAnyLayout) {
  const Executor exec("cpu");
  const Module module = exec.load(build_module_file(kKernels).bytes, "fields.kiln");
  exec.start_profiling();
  for (const Layout& layout :
       {blocks(), blocks(), Layout(2).dense(99).at(-3), Layout(1).bitmasked(70).dynamic(70),
        Layout(2).pointer(3).bitmasked({5, 6}).pointer(2).dense(3)}) {
    const SparseField field = exec.field<float>(layout);
    module.kernel("touch").launch({10}, field, 7);
    EXPECT_EQ(weight(exec, module, field), 10) << layout.to_string();
  }
  EXPECT_EQ(
      std::ranges::count(exec.profile().events, ProfileEventKind::compile, &ProfileEvent::kind), 0);
}

TEST(FieldKernels, WalkTheTreeOnceABlockAndRunItsCellsAsLanes) {
  const Executor exec("cpu");
  const Kernel slope = exec.compile_file(kKernels).kernel("slope");
  const SparseField field = exec.field<float>(blocks());
  slope.launch(field.active(), field, exec.zeros<float>({}));
  const Entry entry = slope.entries().back();
  EXPECT_THAT(entry.notes, Contains("walks of a field's tree made once a block: 3"));
  EXPECT_GT(entry.lanes, 1);
}

TEST(FieldKernels, FindNeighboursInAnyIntegerTypeAndNeverWrapAnOffset) {
  const Executor exec("cpu");
  const Module module = exec.compile(R"(
    #include <kiln/kernel.hpp>
    using namespace kiln;
    using Cells = Field<const float, 2>;
    KILN_KERNEL void touch(Field<float, 2> f) { f.activate({20, 20}) = 1; }
    KILN_KERNEL void narrow(Index<2> p, Cells f, Sum<float> sum) {
      const int i = p[0], j = p[1];
      sum += f(i - 1, j) + f(i, j + 1L) + f[p.cast<int>() + Vec<int, 2>{1, 0}];
    }
    KILN_KERNEL void far(Index<2> p, Cells f, Sum<float> sum) { sum += f(p[0] + (1L << 32), p[1]); }
    KILN_KERNEL void shifted(Index<2> p, Cells f, Sum<float> sum, long by) {
      sum += f(p[0], p[1] + (by << 32));
    })");
  const SparseField field = exec.field<float>(blocks());
  const Tensor sum = exec.zeros<float>({});
  module.kernel("touch").launch({}, field);
  const Kernel narrow = module.kernel("narrow");
  narrow.launch(field.active(), field, sum);
  EXPECT_EQ(sum.item<float>(), 3);
  EXPECT_THAT(narrow.entries().back().notes,
              Contains("walks of a field's tree made once a block: 4"));
  module.kernel("far").launch(field.active(), field, sum);
  EXPECT_ERROR(kernel_failed, exec.wait(), "is outside axis 0");
  module.kernel("shifted").launch(field.active(), field, sum, 1);
  EXPECT_ERROR(kernel_failed, exec.wait(), "is outside axis 1");
}

// Lazy pools are outside MemoryStats, so the system is asked.
TEST(FieldMemory, AThousandRoundsGiveAllAddressSpaceBack) {
  const Executor exec("cpu");
  const Module module = exec.compile_file(kKernels);
  const auto mapped_after = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const SparseField field = exec.field<float>(Layout(2).pointer(256).dense(16));
      module.kernel("touch").launch({4}, field, 16);
      field.fill(2);
      EXPECT_EQ(weight(exec, module, field), 4 * 256 * 2);
    }
    exec.wait();
    std::uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * sysconf(_SC_PAGESIZE);
  };
  const std::uint64_t before = mapped_after(10);
  ASSERT_GT(before, 0U);
  // One field maps 140 MiB. A sanitizer's own heap grows by less.
  EXPECT_LT(mapped_after(1000), before + (128 * kMiB));
}

TEST(FieldPools, TheirBudgetCoversTheListsOfMasks) {
  ExecutorOptions config;
  config.memory.limit_bytes = 64 * kMiB;
  const Executor exec("cpu", config);
  const SparseField field = exec.field<std::uint8_t>(Layout(3).pointer(128).bitmasked(4));
  EXPECT_EQ(field.counts().back().active, 0U);
  EXPECT_LE(exec.memory_stats().used_bytes, (8 + 16) * kMiB);  // The root, and a quarter.
}

TEST(FieldPools, OneThatWasRefusedMemoryGrowsOnceThereIsSome) {
  ExecutorOptions config;
  config.memory.limit_bytes = 4 * kMiB;
  const Executor exec("cpu", config);
  const Kernel touch = exec.compile_file(kKernels).kernel("touch");
  const SparseField field =
      exec.field<float>(Layout(2).pointer(16).dense(64), {.pool_bytes = kMiB / 4});
  const auto step = [&] {
    touch.launch({16}, field, 64);
    exec.wait();
  };
  std::vector<Tensor> ballast;
  EXPECT_ERROR(out_of_memory, while (true) ballast.push_back(exec.empty<char>({kMiB / 16})), "");
  EXPECT_ERROR(kernel_failed, step(), "ran out");
  ballast.clear();
  EXPECT_ERROR(kernel_failed, step(), "ran out");
  step();
}

TEST(FieldPools, TheCpusGrowTooWhenALaunchKeepsReactivating) {
  ExecutorOptions config;
  config.threads = 1;
  const Executor exec("cpu", config);
  const Kernel flicker = exec.compile_file(kKernels).kernel("flicker");
  const SparseField field = exec.field<float>(Layout(2).pointer(8).dense(64));
  const auto first = static_cast<std::int64_t>(field.counts()[0].capacity);
  flicker.launch({2 * first}, field);
  EXPECT_ERROR(kernel_failed, exec.wait(), "ran out");
  flicker.launch({2 * first}, field);
  EXPECT_EQ(field.counts()[0].active, 0U);
}

}  // namespace
}  // namespace kiln::test
