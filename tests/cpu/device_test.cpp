#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "platform/host_cpu.hpp"
#include "tests/cpu/rig.hpp"

namespace kiln::cpu {
namespace {

TEST(CpuDevice, ListsItsLevelAndEveryLowerOne) {
  const std::vector<std::string> all{"x86-64-v4", "x86-64-v3", "x86-64-v2", "x86-64"};
  const DeviceInfo info = open_device("cpu")->info();
  EXPECT_EQ(info.targets, std::vector(all.end() - platform::host_cpu().level, all.end()));
  EXPECT_EQ(info.features, std::vector{"cpu=" + platform::host_cpu().fingerprint});
  EXPECT_TRUE(info.driver.starts_with("kiln-cpu glibc 2.")) << info.driver;
}

TEST(CpuDevice, TakesItsThreadsFromTheOptionThenTheVariable) {
  setenv("KILN_THREADS", "5", 1);
  EXPECT_EQ(open_device("cpu")->info().compute_units, 5);
  EXPECT_EQ(open_device("cpu", {.threads = 3})->info().compute_units, 3);
  for (const char* bad : {"many", "2x", "-1", "99999999999"}) {
    setenv("KILN_THREADS", bad, 1);
    expect_error(ErrorCode::invalid_argument, bad, [] { open_device("cpu"); });
  }
  unsetenv("KILN_THREADS");
  expect_error(ErrorCode::invalid_argument, "-2", [] { open_device("cpu", {.threads = -2}); });
}

TEST(CpuDevice, RespectsAffinity) {
  unsetenv("KILN_THREADS");
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(open_device("cpu")->info().compute_units, 1);
  }).join();
}

TEST(CpuDevice, RefusesImagesThatDoNotFit) {
  const auto device = open_device("cpu");
  Image image = fixture_image();
  image.target = {"sm_90"};
  expect_error(ErrorCode::unsupported, "sm_90", [&] { device->load(image); });
  image.target = {"x86-64", {"cpu=another"}};
  expect_error(ErrorCode::unsupported, "cpu=another", [&] { device->load(image); });
  image.target.features = device->info().features;
  device->unload(device->load(image));
  image.entries.back().symbol = "absent";
  expect_error(ErrorCode::invalid_file, "absent", [&] { device->load(image); });
}

TEST(CpuDevice, RefusesMalformedLaunches) {
  const Rig rig({});
  const auto expect_refusal = [&](const LaunchCommand& launch, std::string_view part) {
    expect_error(ErrorCode::invalid_argument, part, [&] { rig.device->submit(launch); });
  };
  FixtureArguments arguments;
  LaunchCommand launch = rig.command(FixtureEntry::mix, std::int64_t{1} << 40, arguments);
  const Binding outside{sizeof arguments - 4};
  launch.bindings = {&outside, 1};
  expect_refusal(launch, "binding");
  launch.bindings = {};
  launch.rank = 2;
  arguments.header.extent[1] = std::int64_t{1} << 40;
  expect_refusal(launch, "axis 1");
  launch.entry = 99;
  expect_refusal(launch, "entry 99");
}

TEST(CpuDevice, AlignsLargeSlabsAndRefusesImpossibleOnes) {
  const auto device = open_device("cpu");
  EXPECT_FALSE(device->reserve(std::uint64_t{1} << 46, MemoryKind::device));
  EXPECT_FALSE(device->reserve(~std::uint64_t{0}, MemoryKind::device));
  // Released memory must count as free again, or this would run out.
  for (int round = 0; round < 100; ++round) {
    const Slab slab =
        device->reserve(device->info().memory_bytes / 16, MemoryKind::device).value_or(Slab{});
    ASSERT_NE(slab.host, nullptr);
    EXPECT_EQ(slab.address % Device::kSlabAlignment, 0);
    EXPECT_LT(slab.address % (2 << 20), 256 << 10);
    device->release(slab.id);
  }
}

TEST(CpuDevice, CopiesAndZeroesExactlyTheBytesAskedFor) {
  const Rig rig({.threads = 3});
  for (const std::size_t bytes : {0, 1, 777, 3000001}) {
    std::vector<std::uint8_t> from(bytes + 8);
    std::iota(from.begin(), from.end(), 1);
    std::vector<std::uint8_t> to(bytes + 8, 9);
    std::vector<std::uint8_t> expected = to;
    std::copy_n(from.begin() + 5, bytes, expected.begin() + 3);
    std::fill_n(expected.begin() + 4, bytes / 2, 0);

    const SlabId source = rig.device->borrow(from.data(), from.size()).id;
    const SlabId target = rig.device->borrow(to.data(), to.size()).id;
    rig.device->submit(CopyCommand{{target, 3}, {source, 5}, bytes});
    rig.device->submit(ZeroCommand{{target, 4}, bytes / 2});
    rig.wait();
    EXPECT_TRUE(to == expected) << bytes;
  }
}

TEST(CpuDevice, ASequenceKeepsItsArgumentsAndRunsOnlyWhenReplayed) {
  const Rig rig({.threads = 2});
  std::vector<std::uint64_t> cells(100001, 0);
  const Binding binding{offsetof(FixtureArguments, cells),
                        {rig.device->borrow(cells.data(), cells.size() * 8).id, 8}};
  FixtureArguments first{.value = 1};
  FixtureArguments second{.value = 2};
  std::vector<Command> commands{rig.command(FixtureEntry::mix, 100000, first),
                                rig.command(FixtureEntry::mix, 1, second)};
  for (Command& command : commands) std::get<LaunchCommand>(command).bindings = {&binding, 1};
  const SequenceId sequence = rig.device->record(commands);
  first = second = {};
  rig.wait();
  EXPECT_EQ(cells[1], 0);

  rig.device->replay(sequence);
  rig.device->replay(sequence);
  rig.wait();
  rig.device->discard(sequence);
  EXPECT_EQ(cells[0], 0);
  EXPECT_EQ(cells[1], 50);
  EXPECT_EQ(cells.back(), 4);
}

TEST(CpuDevice, TimestampsAreTakenInQueueOrder) {
  const Rig rig({.threads = 2});
  const TimestampId before = rig.device->timestamp();
  Gate gate(rig);
  const TimestampId after = rig.device->timestamp();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  gate.open = true;
  rig.wait();
  EXPECT_GE(rig.device->take_timestamp(after) - rig.device->take_timestamp(before),
            std::chrono::milliseconds(2));
}

}  // namespace
}  // namespace kiln::cpu
