#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <mutex>
#include <random>
#include <set>

#include "tests/cpu/rig.hpp"
#include "tests/memory/mock_device.hpp"

// ThreadSanitizer would otherwise end a forked child at its first thread.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" KILN_API const char* __tsan_default_options() { return "die_after_fork=0"; }

namespace kiln::cpu {
namespace {

using namespace std::chrono_literals;

// One letter for each of the process's workers: S where it sleeps.
std::string worker_states() {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string number;
    std::string name;
    std::string state;
    std::ifstream(task.path() / "stat") >> number >> name >> state;
    if (name.starts_with("(kiln-cpu-")) states += state;
  }
  return states;
}

// Launches one item for each thread, none of which ends before all have begun.
bool all_threads_meet(const Rig& rig, const std::function<void()>& on_each = [] {}) {
  const int threads = rig.device->info().compute_units;
  std::atomic<int> arrived{0};
  std::atomic<bool> met{true};
  const Body body = [&](std::int64_t, std::int64_t) {
    on_each();
    ++arrived;
    if (!eventually([&] { return arrived == threads; })) met = false;
    return 0.0F;
  };
  rig.launch(FixtureEntry::looping, threads, {.body = &body});
  rig.wait();
  return met;
}

// Each launch depends on the one before, so an item lost, repeated or out of order shows.
struct MixedCells {
  void launch(const Rig& rig, std::int64_t items, std::uint64_t value, std::size_t padding = 0) {
    FixtureArguments arguments{.cells = cells.data(), .value = value};
    LaunchCommand command = rig.command(FixtureEntry::mix, items, arguments);
    std::vector<std::byte> block(command.arguments.begin(), command.arguments.end());
    block.resize(block.size() + padding);
    command.arguments = block;
    rig.device->submit(command);
    std::uint64_t* cell = expected.data();
    for (std::int64_t item = 0; item < items; ++item) cell[item] = (cell[item] * 3) + value;
  }

  bool are_right() const { return cells == expected; }

  static constexpr std::int64_t kCount = 30011;
  std::vector<std::uint64_t> cells = std::vector<std::uint64_t>(kCount);
  std::vector<std::uint64_t> expected = cells;
};

TEST(Queue, RunsEveryItemOnceAndEveryLaunchInOrder) {
  for (const int threads : {1, 2, 5}) {
    for (const auto spin_time : {0us, 200us}) {
      const Rig rig({.threads = threads, .spin_time = spin_time});
      std::mt19937_64 random(threads);
      MixedCells mixed;
      for (int launch = 0; launch < 1500; ++launch) {
        const std::uint64_t most = random() % 8 == 0 ? MixedCells::kCount : 100;
        mixed.launch(rig, static_cast<std::int64_t>(1 + (random() % most)), random());
        if (random() % 64 == 0) rig.wait();
      }
      rig.wait();
      EXPECT_TRUE(mixed.are_right()) << threads;
    }
  }
}

TEST(Queue, AFullRingHoldsTheCallerBackAndLosesNothing) {
  for (const std::size_t padding : {0, 15001}) {
    const Rig rig({.threads = 2});
    MixedCells mixed;
    Gate gate(rig);
    const std::jthread opener([&] {
      std::this_thread::sleep_for(50ms);
      gate.open = true;
    });
    for (int launch = 0; launch < 3000; ++launch) mixed.launch(rig, 3, launch, padding);
    rig.wait();
    EXPECT_TRUE(mixed.are_right());
  }
}

TEST(Queue, TinyLaunchesRunOnTheCallerAndStartNoThread) {
  const Rig rig({.threads = 4});
  std::thread::id runner;
  const Body body = [&](std::int64_t, std::int64_t) {
    runner = std::this_thread::get_id();
    return 0.0F;
  };
  rig.launch(FixtureEntry::cheap, 1024, {.body = &body});
  EXPECT_EQ(runner, std::this_thread::get_id());
  EXPECT_EQ(worker_states(), "");
}

TEST(Queue, WorkFinishesUnaidedAndTimedWaitsRunNone) {
  const Rig rig({.threads = 2});
  Gate gate(rig);
  const std::thread::id caller = std::this_thread::get_id();
  const Body body = [&](std::int64_t, std::int64_t) {
    EXPECT_NE(std::this_thread::get_id(), caller);
    return 0.0F;
  };
  rig.launch(FixtureEntry::cheap, 1 << 20, {.body = &body});
  EXPECT_FALSE(rig.poll());
  EXPECT_FALSE(rig.device->wait(rig.device->mark(), 2ms));
  gate.open = true;
  EXPECT_TRUE(rig.device->wait(rig.device->mark(), std::chrono::nanoseconds::max()));
}

TEST(Queue, AWaitEndsAtItsMarkThoughLaterWorkIsStuck) {
  const Rig rig({.threads = 2});
  MixedCells mixed;
  mixed.launch(rig, MixedCells::kCount, 1);
  const MarkId mark = rig.device->mark();
  Gate gate(rig);
  rig.device->wait(mark, std::nullopt);
  EXPECT_TRUE(mixed.are_right());
  gate.open = true;
  EXPECT_TRUE(eventually([&] { return rig.poll(); }));
}

TEST(Queue, ManyThreadsWaitWhileOthersSubmit) {
  const Rig rig({.threads = 3, .spin_time = 5us});
  std::mutex submitting;
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      MixedCells mixed;
      for (int launch = 0; launch < 100; ++launch) {
        std::unique_lock lock(submitting);
        mixed.launch(rig, launch % 3 == 0 ? MixedCells::kCount : 9, launch);
        const MarkId mark = rig.device->mark();
        lock.unlock();
        ASSERT_TRUE(rig.device->wait(mark, launch % 2 == 0 ? std::optional(1min) : std::nullopt));
        ASSERT_TRUE(mixed.are_right());
      }
    });
  }
}

TEST(Queue, FewHeavyItemsSpreadOverAllThreadsWhichThenSleepAndWake) {
  const Rig rig({.threads = 4});
  EXPECT_TRUE(all_threads_meet(rig));
  EXPECT_TRUE(eventually([] { return worker_states() == "SSS"; }));
  EXPECT_TRUE(all_threads_meet(rig));
}

TEST(Queue, TheShareOfAStuckThreadIsStolen) {
  const Rig rig({.threads = 2});
  constexpr std::int64_t kItems = 1 << 20;
  std::atomic<std::int64_t> done{0};
  const Body body = [&](std::int64_t first, std::int64_t last) {
    if (first == 0) {
      EXPECT_LE(last, kItems / 16);
      EXPECT_TRUE(eventually([&] { return done == kItems - last; }));
    }
    done += last - first;
    return 0.0F;
  };
  rig.launch(FixtureEntry::looping, kItems, {.body = &body});
  rig.wait();
  EXPECT_EQ(done, kItems);
}

TEST(Queue, ALaunchThatTurnsOutHeavyIsStillShared) {
  const Rig rig({.threads = 2});
  float total = 0;
  const Body light = [](std::int64_t, std::int64_t) { return 0.0F; };
  for (int launch = 0; launch < 200; ++launch) {
    rig.launch(FixtureEntry::looping_sum, 64, {.body = &light, .total = &total});
    rig.wait();
  }
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> shared{false};
  const Body heavy = [&](std::int64_t first, std::int64_t last) {
    std::this_thread::sleep_for(100us);
    if (std::this_thread::get_id() != caller) shared = true;
    return static_cast<float>(last - first);
  };
  rig.launch(FixtureEntry::looping_sum, 64, {.body = &heavy, .total = &total});
  ASSERT_TRUE(rig.device->wait(rig.device->mark(), 1min));
  EXPECT_TRUE(shared);
  EXPECT_EQ(total, 64);
}

TEST(Queue, RepeatableSumsAreTheSameBitsOnAnyThreads) {
  const Body body = [](std::int64_t first, std::int64_t last) {
    float sum = 0;
    for (std::int64_t item = first; item < last; ++item) sum += 1 / static_cast<float>(item + 1);
    return sum;
  };
  for (const FixtureEntry entry : {FixtureEntry::cheap_sum, FixtureEntry::looping_sum}) {
    for (const std::int64_t items : {1, 100, 9001, 300007}) {
      std::set<float> totals;
      for (const int threads : {1, 2, 3, 7}) {
        const Rig rig({.threads = threads, .repeatable = true});
        for (int launch = 0; launch < 8; ++launch) {
          float total = 0;
          rig.launch(entry, items, {.body = &body, .total = &total});
          rig.wait();
          totals.insert(total);
        }
      }
      EXPECT_EQ(totals.size(), 1) << items;
      EXPECT_NEAR(*totals.begin(), std::log(static_cast<double>(items) + 0.5) + 0.5772, 0.02);
    }
  }
}

TEST(Queue, KernelsRoundToNearestWhateverTheCallerDoes) {
  const auto rounds_up = [] {
    const volatile float tiny = 1e-20F;
    return 1.0F + tiny > 1.0F;
  };
  std::fesetround(FE_UPWARD);
  EXPECT_TRUE(all_threads_meet(Rig({.threads = 3}), [&] { EXPECT_FALSE(rounds_up()); }));
  EXPECT_TRUE(rounds_up());
  std::fesetround(FE_TONEAREST);
}

TEST(Queue, FollowHoldsBackLaterWorkButNotTheCaller) {
  const Rig follower({.threads = 2});
  MixedCells mixed;
  {
    const Rig leader({.threads = 2});
    Gate gate(leader);
    mixed.launch(leader, 5, 1);
    follower.device->follow(leader.device, leader.device->mark());
    mixed.launch(follower, 5, 2);
    leader.device->follow(follower.device, follower.device->mark());
    mixed.launch(leader, 5, 3);
    EXPECT_FALSE(follower.device->wait(follower.device->mark(), 2ms));
    gate.open = true;
    leader.wait();
  }
  EXPECT_TRUE(follower.poll());
  EXPECT_TRUE(mixed.are_right());
}

// Another back end's device, which reaches its marks or fails when the test says so.
struct ForeignDevice final : MockDevice {
  ForeignDevice() : MockDevice(0) {}

  bool wait(MarkId /*mark*/, std::optional<std::chrono::nanoseconds> limit) override {
    if (limit) return false;
    EXPECT_TRUE(eventually([&] { return released.load(); }));
    if (fails) throw Error(ErrorCode::device_lost, "it overheated");
    return true;
  }

  std::atomic<bool> released{false};
  bool fails = false;
};

TEST(Queue, FollowsAnotherBackEndAndReportsItsLoss) {
  const Rig rig({.threads = 2});
  const auto foreign = std::make_shared<ForeignDevice>();
  rig.device->follow(foreign, MarkId{1});
  EXPECT_FALSE(rig.device->wait(rig.device->mark(), 2ms));
  foreign->released = true;
  rig.wait();
  EXPECT_EQ(foreign.use_count(), 1);

  foreign->fails = true;
  rig.device->follow(foreign, MarkId{2});
  expect_error(ErrorCode::device_lost, "it overheated", [&] { rig.wait(); });
}

TEST(Queue, WithOneThreadFollowWaits) {
  const Rig leader({.threads = 2});
  const Rig follower({.threads = 1});
  MixedCells mixed;
  for (int launch = 0; launch < 20; ++launch) mixed.launch(leader, MixedCells::kCount, launch);
  follower.device->follow(leader.device, leader.device->mark());
  EXPECT_TRUE(leader.poll());
  EXPECT_TRUE(mixed.are_right());
}

TEST(Queue, AForkedChildInheritsFinishedWorkAndCanLaunch) {
  auto rig = std::make_unique<Rig>(ExecutorOptions{.threads = 3});
  MixedCells mixed;
  for (int round = 0; round < 5; ++round) {
    const Body slow = [](std::int64_t, std::int64_t) {
      std::this_thread::sleep_for(10ms);
      return 0.0F;
    };
    rig->launch(FixtureEntry::looping, 1, {.body = &slow});
    for (int launch = 0; launch < 10; ++launch) mixed.launch(*rig, MixedCells::kCount, launch);

    const pid_t child = fork();
    if (child == 0) {
      alarm(120);
      const bool inherited = rig->poll() && mixed.are_right();
      const bool works = all_threads_meet(*rig) && all_threads_meet(Rig({.threads = 2}));
      rig.reset();
      _exit(inherited && works ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    rig->wait();
    EXPECT_TRUE(mixed.are_right());
  }
}

}  // namespace
}  // namespace kiln::cpu
