#include <gmock/gmock.h>

#include <numeric>

#include "tests/conformance/fixture.hpp"

namespace kiln::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Fields : public Conformance {
 protected:
  Fields() : Conformance("fields") {}

  /// One module for many layouts, with no variant for each.
  static Executor general() {
    ExecutorOptions config;
    config.max_variants = 0;
    return Executor("auto", config);
  }

  std::string failure() const {
    try {
      exec.wait();
    } catch (const KernelError& error) {
      return error.what();
    }
    return "no failure";
  }

  int total(const SparseField& field) const {
    const Tensor sum = scalar(0);
    kernel("add_up").launch(field.active(), field, sum);
    return sum.item<int>();
  }

  static constexpr std::uint64_t kBlockBytes = (16 * sizeof(int)) + 72;  // With its bookkeeping.
  SparseField with_room_for(int blocks) const {
    SparseField field =
        exec.field<int>(Layout(1).pointer(1000).dense(16), {.pool_bytes = blocks * kBlockBytes});
    EXPECT_EQ(field.counts()[0].capacity, blocks);
    return field;
  }
};

TEST_F(Fields, TheDesignsExampleReplaysWithNoTuning) {
  const int n = shrink() > 1 ? 40 : 20'000;
  const Tensor cells =
      exec.upload(tabulate(n, [](int i) { return Vec(i * 7 % 512, i * 13 % 512, i / 8 % 512); }));
  const auto mass = exec.field<float>(Layout(3).pointer(64).dense(8));
  const Tensor total = exec.zeros<double>({});
  const Recording step = exec.record([&] {
    mass.deactivate_all();
    total.fill(0.0);
    kernel("splat").launch({n}, cells, mass);
    kernel("weigh").launch(mass.active(), mass, total);
  });
  for (int round = 0; round < 2; ++round) {
    step.replay();
    EXPECT_EQ(total.item<double>(), n);
  }
}

TEST_F(Fields, ManyItemsRaceForAPoolThatJustFits) {
  const int n = items();
  for (const int blocks : {1, 3, 150}) {
    const SparseField field = with_room_for(blocks);
    kernel("count").launch({n}, field, 0, 16, blocks);
    EXPECT_EQ(total(field), n);
    EXPECT_EQ(field.counts()[0].active, blocks);
  }
}

TEST_F(Fields, RunningOutGivesTheSizesAndKeepsTheCells) {
  const SparseField field = with_room_for(4);
  kernel("count").launch({3}, field, 5, 16, 3);
  kernel("count").launch({items()}, field, 1600, 16, 20);
  EXPECT_THAT(failure(),
              AllOf(HasSubstr("fields.cpp:"), HasSubstr("'field' ran out of blocks on level 0"),
                    HasSubstr("holds 4 of 64 bytes")));
  const std::vector<int> cells = field.to_dense().to_vector<int>();
  EXPECT_THAT((std::array{cells[5], cells[21], cells[37]}), Each(1));
  EXPECT_EQ(total(field), std::accumulate(cells.begin(), cells.end(), 0));

  // The wait that reported it also grew the pool.
  field.deactivate_all();
  kernel("count").launch({items()}, field, 1600, 16, 20);
  EXPECT_EQ(total(field), items());
}

TEST_F(Fields, ListsThatRunOutKeepTheirLengthsTrue) {
  const SparseField lists =
      exec.field<int>(Layout(1).dense(3).dynamic(400, 4), {.pool_bytes = 500});
  const Tensor numbers = exec.zeros<int>({300});
  const auto expect_whole = [&] {
    kernel("bump_list").launch({3}, lists);
    kernel("lengths").launch({3}, lists, numbers);
    const std::vector<int> lengths = numbers.to_vector<int>();
    const std::vector<int> cells = lists.to_dense().to_vector<int>();
    const int listed = lengths[0] + lengths[1] + lengths[2];
    EXPECT_EQ(lists.counts().back().active, listed);
    EXPECT_EQ(std::ssize(cells) - std::ranges::count(cells, 0), listed);
    return lengths[0];
  };
  kernel("push").launch({3}, lists, 3, numbers);
  kernel("push").launch({300}, lists, 3, numbers);
  EXPECT_THAT(failure(), HasSubstr("ran out"));
  const int length = expect_whole();
  EXPECT_GE(length, 1);

  const SparseField one = exec.field<int>(Layout(1).dense(3).dynamic(400, 4), {.pool_bytes = 500});
  kernel("reach").launch({}, one, 99);
  EXPECT_THAT(failure(), HasSubstr("ran out"));
  EXPECT_EQ(one.counts().back().active, 0);
  one.reserve(100);
  kernel("reach").launch({}, one, 99);
  kernel("bump_list").launch({1}, one);
  EXPECT_EQ(one.counts().back().active, 100);
}

TEST_F(Fields, ReserveMakesRoomForBlocksThatALaunchActivatesAgainAndAgain) {
  const SparseField field =
      exec.field<int>(Layout(1).pointer(1 << 15).dense(8), {.pool_bytes = 400});
  kernel("flicker").launch({4}, field);
  field.reserve(items(200'000));
  kernel("flicker").launch({items(200'000)}, field);
  EXPECT_EQ(failure(), "no failure");
}

TEST_F(Fields, APoolGrowsAtWaitsUnderARecording) {
  const SparseField field =
      exec.field<int>(Layout(1).pointer(200).bitmasked(1), {.pool_bytes = 400});
  const Tensor sum = scalar(0);
  kernel("count").launch({1}, field, 0, 1, 1);
  const Recording step = exec.record([&] {
    kernel("spread").launch(field.active(), field);
    sum.fill(0);
    kernel("add_up").launch(field.active(), field, sum);
  });
  EXPECT_LT(field.counts()[0].capacity, 6);
  for (int round = 1; round <= 30; ++round) {
    step.replay();
    ASSERT_EQ(sum.item<int>(), round + 1);
  }
}

TEST_F(Fields, ReserveMakesRoomAndKeepsTheCells) {
  const SparseField field = with_room_for(2);
  kernel("count").launch({2}, field, 0, 16, 2);
  field.reserve(300);
  kernel("count").launch({298}, field, 32, 16, 298);
  EXPECT_EQ(total(field), 300);
}

TEST_F(Fields, AFullPoolCanBeReplacedInOneLaunch) {
  const SparseField field = with_room_for(100);
  kernel("count").launch({100}, field, 0, 16, 100);
  kernel("move").launch(field.active(0), field, 8000);
  EXPECT_EQ(total(field), 100);
  EXPECT_EQ(field.counts()[0].active, 100);
  EXPECT_EQ(field.to_dense().to_vector<int>()[8000 + (99 * 16)], 1);
}

TEST_F(Fields, FreedBlocksAreUsedAgainAndAreZero) {
  const SparseField field = with_room_for(8);
  for (int round = 0; round < 20; ++round) {
    kernel("count").launch({4}, field, round * 65, 16, 4);
    ASSERT_EQ(total(field), 4);
    field.fill(9);
    kernel("drop").launch(field.active(), field, 0);
  }
  EXPECT_EQ(field.counts()[0].active, 0);
  EXPECT_EQ(field.counts()[0].allocated, 4);
}

TEST_F(Fields, ALaunchVisitsWhatWasActiveAtItsStart) {
  const Executor executor = general();
  const Module module = load_kernels(executor, "fields");
  for (const Layout& layout :
       {Layout(1).bitmasked(64), Layout(1).pointer(64), Layout(1).pointer(8).bitmasked(8)}) {
    const SparseField field = executor.field<int>(layout);
    module.kernel("count").launch({1}, field, 3, 1, 1);
    for (int round = 0; round < 6; ++round) module.kernel("spread").launch(field.active(), field);
    EXPECT_EQ(field.counts().back().active, 7) << layout.to_string();
  }
}

TEST_F(Fields, ARaceWithDeactivationLeavesNothingInInactiveCells) {
  const SparseField field = exec.field<int>(Layout(1).bitmasked(20).bitmasked(64));
  kernel("count").launch({1280}, field, 0, 1, 1280);
  kernel("quarrel").launch({1280}, field);
  const std::vector<int> seen = field.to_dense().to_vector<int>();
  kernel("count").launch({1280}, field, 0, 1, 1280);
  EXPECT_EQ(total(field), std::accumulate(seen.begin(), seen.end(), 1280));
}

TEST_F(Fields, AFailedLaunchKeepsItsChangesAndStopsLaterOnes) {
  const SparseField field = with_room_for(8);
  kernel("count").launch({2}, field, 0, 16, 2);
  kernel("drop_then_fail").launch({}, field);
  field.deactivate_all();
  field.fill(3);
  EXPECT_THAT(failure(), HasSubstr("stop"));
  EXPECT_EQ(field.counts()[0].active, 2);
  EXPECT_EQ(total(field), 6);
}

TEST_F(Fields, AnyWriteToAnInactiveCellFailsAndChangesNothing) {
  struct Pair {
    int first;
    int second;
  };
  const Tensor spare = exec.upload(std::vector<Pair>{{8, 9}});
  for (const Build build : {Build::standard, Build::fast_math}) {
    const Kernel write = load_kernels(exec, "fields", build).kernel("write_by");
    const SparseField field = exec.field<Pair>(
        build == Build::standard ? Layout(2).pointer(4).dense(4) : Layout(2).bitmasked(16));
    for (int way = 0; way < 5; ++way) {
      write.launch({}, field, Vec(6, 7), way, spare);
      EXPECT_THAT(failure(),
                  AllOf(HasSubstr("fields.cpp:"),
                        HasSubstr(way == 3 ? "inactive cell" : "inactive cell [6, 7] of 'field'")))
          << way;
    }
    write.launch({}, field, Vec(6, 7), 5, spare);
    EXPECT_EQ(spare.item<Pair>().first + spare.item<Pair>().second, 0);
    EXPECT_EQ(field.counts().back().active, 0);
  }
}

TEST_F(Fields, AStencilWritesToAnotherFieldAndNamesTheItemThatFails) {
  const Layout layout = Layout(2).pointer(4).dense(8).at(-8);
  const SparseField from = exec.field<int>(layout);
  const SparseField to = exec.field<int>(layout);
  from.copy_from(exec.upload(tabulate(32 * 32, [](int i) { return i + 1; }), {32, 32}));
  const auto touch = [&](int row, int column) {
    to.set_cells({exec.upload(std::vector{row, column}, {1, 2}), exec.upload(std::vector{0})});
  };
  touch(0, 8);
  kernel("shift").launch(to.active(), to, from);
  const Tensor block = exec.empty<int>({8, 8});
  to.copy_to(block, Shape{0, 8});
  EXPECT_EQ(block.to_vector<int>(),
            tabulate(64, [](int i) { return ((9 + (i / 8)) * 32) + 16 + (i % 8); }));

  touch(8, -8);
  kernel("shift").launch(to.active(), to, from);
  try {
    exec.wait();
    ADD_FAILURE() << "no failure";
  } catch (const KernelError& error) {
    EXPECT_EQ(error.reason(), "index -9 is outside axis 1 of 'from' (-8 to 24)");
    EXPECT_TRUE(error.item()[0] >= 8 && error.item()[0] < 16 && error.item()[1] == -8)
        << error.what();
  }

  const SparseField inner = exec.field<int>(layout);
  inner.set_cells({exec.upload(std::vector{8, 8}, {1, 2}), exec.upload(std::vector{0})});
  kernel("shift").launch(inner.active(), to, from);
  EXPECT_THAT(failure(), HasSubstr("of 'to' was written to"));
}

TEST_F(Fields, AppendsGetPlacesOfTheirOwn) {
  const int n = 7 * (items(7000) / 7);
  const SparseField lists = exec.field<int>(Layout(1).pointer(4).dense(2).dynamic(1000));
  const Tensor places = exec.empty<int>({n});
  kernel("push").launch({n}, lists, 7, places);
  const std::vector<int> cells = lists.to_dense().to_vector<int>();
  const std::vector<int> given = places.to_vector<int>();
  for (int i = 0; i < n; ++i) ASSERT_EQ(cells[(i % 7 * 1000) + given[i]], i + 1);
  EXPECT_EQ(lists.counts().back().active, n);
}

TEST_F(Fields, AFullListIsAnErrorAndKeepsItsLength) {
  const SparseField lists = exec.field<int>(Layout(1).dense(2).dynamic(10, 4));
  const Tensor out = exec.empty<int>({100});
  kernel("push").launch({100}, lists, 1, out);
  EXPECT_THAT(failure(), HasSubstr("a list of 'lists' is full: it holds at most 10 cells"));
  kernel("lengths").launch({2}, lists, out);
  EXPECT_THAT(out.slice(0, 0, 2).to_vector<int>(), ElementsAre(10, 0));
  EXPECT_EQ(lists.counts().back().active, 10);
}

template <class T>
void refill_lists(const Executor& executor, const Module& module, int chunk) {
  const SparseField lists = executor.field<T>(Layout(1).dense(3).dynamic(11, chunk));
  for (const int cells : {11, 5}) module.kernel(instance<T>("refill")).launch({3}, lists, cells);
  EXPECT_EQ(
      lists.to_dense().template to_vector<T>(),
      tabulate(33, [](int i) { return static_cast<T>(i % 11 < 5 ? (i / 11) + (i % 11) + 1 : 0); }))
      << sizeof(T) << " bytes in chunks of " << chunk;
}

TEST_F(Fields, ListsOfAnyChunkAndCellSizeSurviveRefills) {
  const Executor executor = general();
  const Module module = load_kernels(executor, "fields");
  for (int chunk = 1; chunk <= 9; ++chunk) {
    refill_lists<std::uint8_t>(executor, module, chunk);
    refill_lists<std::uint16_t>(executor, module, chunk);
    refill_lists<std::uint32_t>(executor, module, chunk);
    refill_lists<std::uint64_t>(executor, module, chunk);
  }
}

TEST_F(Fields, MisusedLevelsAreErrors) {
  const SparseField field = with_room_for(2);
  kernel("drop").launch({1}, field, 1);
  EXPECT_THAT(failure(), HasSubstr("'field' cannot deactivate on level 1, which is dense"));
  kernel("drop").launch({1}, field, 2);
  EXPECT_THAT(failure(), HasSubstr("'field' has no level 2"));
  kernel("lengths").launch({1}, exec.field<int>(Layout(2).pointer(2)), exec.empty<int>({1}));
  EXPECT_THAT(failure(), HasSubstr("'lists' has no lists"));
  field.set_cells({exec.upload(std::vector{3, 16000}, {2, 1}), exec.upload(std::vector{1, 2})});
  EXPECT_THAT(failure(), HasSubstr("row 1 of the coordinates lies outside the field"));
}

TEST_F(Fields, AFieldCanBeChosenFromAPackAtRunTime) {
  const SparseField first = with_room_for(2);
  const SparseField second = exec.field<int>(Layout(1).bitmasked(9));
  kernel("choose").launch({5}, pack(pack(first, second), exec.upload(std::vector{0, 1, 1, 0, 1})));
  EXPECT_EQ(total(first), 2);
  EXPECT_EQ(total(second), 3);
  const Tensor visits = scalar(0);
  kernel("count_items").launch(first.active(), visits);
  EXPECT_EQ(visits.item<int>(), 16);
}

TEST_F(Fields, ARepeatableSumDoesNotDependOnTheOrderOfActivation) {
  ExecutorOptions config;
  config.repeatable = true;
  const Executor executor("auto", config);
  const Module module = load_kernels(executor, "fields");
  std::vector<float> sums;
  for (const int step : {16, -16}) {
    const SparseField field = executor.field<int>(Layout(1).pointer(100).dense(16));
    module.kernel("count").launch({77}, field, step > 0 ? 0 : 76 * 16, step, 77);
    const Tensor sum = executor.zeros<float>({});
    module.kernel("add_roots").launch(field.active(), sum);
    sums.push_back(sum.item<float>());
    const std::vector<int> cells = field.cells().coordinates.to_vector<int>();
    EXPECT_EQ(cells, iota(77 * 16));
  }
  EXPECT_EQ(sums[0], sums[1]);
}

TEST_F(Fields, CreatingAndDestroyingGivesAllMemoryBack) {
  const auto round = [&](int number) {
    const SparseField field =
        exec.field<int>(Layout(1).pointer(4).bitmasked(3).pointer(2).dense(4));
    kernel("count").launch({9}, field, number % 8, 10, 9);
    field.fill(2);
    return total(field);
  };
  round(0);
  const MemoryStats before = exec.memory_stats();
  for (int number = 0; number < std::max(1000 / shrink(), 20); ++number)
    ASSERT_EQ(round(number), 9 * 4 * 2);
  EXPECT_EQ(exec.memory_stats().used_bytes, before.used_bytes);
  EXPECT_EQ(exec.memory_stats().reserved_bytes, before.reserved_bytes);
  EXPECT_TRUE(exec.memory_report().fields.empty());
}

TEST_F(Fields, ReactivatedCellsAreZeroForEveryKindOfLevel) {
  const Executor executor = general();
  const Module module = load_kernels(executor, "fields");
  for (const Layout& layout :
       {Layout(1).pointer(32), Layout(1).bitmasked(32), Layout(0).dynamic(32, 4),
        Layout(1).pointer(4).dense(8), Layout(1).bitmasked(4).dense(8),
        Layout(1).pointer(4).bitmasked(8), Layout(1).bitmasked(2).pointer(2).dense(8)}) {
    const SparseField field = executor.field<int>(layout);
    for (const bool from_host : {false, true}) {
      module.kernel("count").launch({32}, field, 0, 1, 32);
      field.fill(9);
      if (from_host) {
        field.deactivate_all();
      } else {
        module.kernel("drop").launch({32}, field, 0);
      }
      module.kernel("count").launch({1}, field, 21, 1, 1);
      EXPECT_EQ(field.to_dense().to_vector<int>(),
                tabulate(32, [](int i) { return i == 21 ? 1 : 0; }))
          << layout.to_string() << (from_host ? ", from the host" : "");
    }
  }
}

}  // namespace
}  // namespace kiln::test
