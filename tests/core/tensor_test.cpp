#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "tests/core/remote_like_device.hpp"
#include "tests/core/shared_types.hpp"
#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

KILN_ON_EACH_DEVICE(Tensors);

// Where each element of `view` lies in `base`, in row-major order.
std::vector<std::int64_t> positions(const Tensor& view, const Tensor& base) {
  const auto bytes = static_cast<std::byte*>(view.data()) - static_cast<std::byte*>(base.data());
  std::vector<std::int64_t> found{bytes / std::int64_t{view.dtype().size}};
  for (int axis = 0; axis < view.rank(); ++axis) {
    std::vector<std::int64_t> next;
    for (const std::int64_t start : found) {
      for (std::int64_t i = 0; i < view.shape()[axis]; ++i) {
        next.push_back(start + (i * view.strides()[axis]));
      }
    }
    found = next;
  }
  return found;
}

// A view of `shape` within a cube of side 4, with its axes shuffled, stepped and reversed.
Tensor random_view(Tensor view, const Shape& shape, std::mt19937& random) {
  const auto below = [&](std::int64_t limit) { return static_cast<int>(random() % limit); };
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (below(3) == 0) view = view.transpose(axis, below(view.rank()));
  }
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (below(4) == 0) view = view.slice(axis, 3, -1, -1);
    const int step = shape[axis] == 2 ? 1 + below(3) : 1;
    const std::int64_t length = ((shape[axis] - 1) * step) + 1;
    const int begin = below(5 - length);
    view = view.slice(axis, begin, begin + length, step);
  }
  return view;
}

TEST_P(Tensors, FillsAndCopiesAgreeWithAModelOnRandomViews) {
  std::mt19937 random(1);
  const Executor other = open();
  for (int round = 0; round < 240; ++round) {
    SCOPED_TRACE(round);
    const std::uint32_t size = std::array{1U, 2U, 3U, 4U, 8U, 12U, 16U}[random() % 7];
    const ElementType type{{TypeKind::structure, size, 1, 0}, {}};
    Shape cube;
    Shape shape;
    for (std::size_t rank = random() % 7; rank > 0; --rank) {
      cube.push_back(4);
      shape.push_back(static_cast<std::int64_t>(1 + (random() % 4)));
    }
    std::vector<std::byte> before(cube.count() * size);
    for (std::byte& byte : before) byte = static_cast<std::byte>(random());
    const Tensor base = exec.upload_bytes(before, cube, type.scalar);
    const Tensor to = random_view(base, shape, random);

    const int way = round % 6;
    const Tensor from_base =
        way == 0 ? base : (way == 1 ? other : exec).upload_bytes(before, cube, type.scalar);
    const Tensor from = random_view(from_base, shape, random);
    std::vector<std::byte> values;
    for (const std::int64_t at : positions(from, from_base)) {
      values.insert(values.end(), before.begin() + (at * size), before.begin() + ((at + 1) * size));
    }
    if (way <= 2) {
      to.copy_from(from);
    } else if (way == 3) {
      to.copy_from_bytes(values);
    } else {
      const std::size_t period = way == 4 ? size : 1;
      for (std::size_t i = period; i < values.size(); ++i) values[i] = values[i - period];
      to.fill(Argument::from_bytes(values.data(), type));
    }

    std::vector<std::byte> expected = before;
    const std::byte* value = values.data();
    for (const std::int64_t at : positions(to, base)) {
      std::memcpy(&expected[at * size], std::exchange(value, value + size), size);
    }
    std::vector<std::byte> whole(before.size());
    base.copy_to_bytes(whole);
    ASSERT_TRUE(whole == expected);
    std::vector<std::byte> part(values.size());
    if (round % 4 < 2) {
      to.copy_to_bytes(part);
    } else {
      to.copy_to_bytes_async(part).wait();
    }
    ASSERT_TRUE(part == values);
  }
}

TEST(Views, AReshapeKeepsTheOrderOrIsRefused) {
  std::mt19937 random(2);
  const Tensor base = Executor("cpu").empty<int>({4, 4, 4});
  int strided = 0;
  for (int round = 0; round < 500; ++round) {
    const Tensor view = random_view(base, {1 + (random() % 4), 1 + (random() % 4), 4}, random);
    std::array<std::int64_t, 4> extents{view.shape()[0] * view.shape()[1], 2, 2, 1};
    std::shuffle(extents.begin(), extents.end(), random);
    try {
      ASSERT_EQ(positions(view.reshape(Shape(extents)), base), positions(view, base));
      strided += view.is_contiguous() ? 0 : 1;
    } catch (const Error& error) {
      ASSERT_FALSE(view.is_contiguous()) << error.what();
    }
  }
  EXPECT_GT(strided, 50);
}

TEST_P(Tensors, ViewsPickTheRightElements) {
  const Tensor grid = exec.upload(count_up(12), {3, 4});
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(grid.data()) % 128, 0U);
  EXPECT_EQ(grid.select(1, 2).to_vector<int>(), (Ints{2, 6, 10}));
  EXPECT_EQ(grid.select(0, 1).slice(0, 3, -1, -2).to_vector<int>(), (Ints{7, 5}));
  EXPECT_EQ(grid.transpose().select(0, 3).select(0, 1).item<int>(), 7);
  EXPECT_EQ(grid.slice(0, 1, 3, INT64_MAX).to_vector<int>(), (Ints{4, 5, 6, 7}));
  EXPECT_EQ((grid.to_vector<Vec<int, 4>>()[2][1]), 9);
  EXPECT_ERROR(invalid_argument, grid.slice(1, 0, 5), "from 0 to 5", "[3, 4]");
  EXPECT_ERROR(invalid_argument, grid.slice(0, 0, 1, 0), "steps of 0");
  EXPECT_ERROR(invalid_argument, grid.select(2, 0), "axis 2");
  EXPECT_ERROR(invalid_argument, grid.select(0, 3), "index 3");
  EXPECT_ERROR(invalid_argument, grid.reshape({5}), "12 elements are not 5");
  EXPECT_ERROR(invalid_argument, grid.transpose().reshape({12}), "in place");
}

TEST_P(Tensors, HostDataMustFit) {
  const Tensor x = exec.zeros<int>({4});
  EXPECT_ERROR(invalid_argument, x.to_vector<float>(), "int32[4]", "float32");
  EXPECT_ERROR(invalid_argument, x.item<int>(), "4 elements", "has 1");
  EXPECT_ERROR(invalid_argument, x.copy_from(Ints(5)), "4 elements", "has 5");
  EXPECT_ERROR(invalid_argument, x.copy_from(exec.zeros<int>({5})), "int32[4]", "int32[5]");
  EXPECT_ERROR(invalid_argument, x.fill(1.5), "cannot fill", "1.5");
  EXPECT_ERROR(invalid_argument, x.as_read_only().fill(1), "read-only");
  EXPECT_ERROR(invalid_argument, x.as_read_only().slice(0, 0, 1).copy_from(Ints{1}), "read-only");
  EXPECT_ERROR(invalid_argument, exec.upload(Ints(3), {2, 2}), "int32[2, 2]");
  EXPECT_ERROR(invalid_argument, exec.empty<int>({-1}), "negative");
  EXPECT_ERROR(invalid_argument, exec.empty<int>({1LL << 62}), "2^63 bytes");
  EXPECT_ERROR(invalid_argument, exec.empty({1}, {TypeKind::floating, 3, 1}), "cannot hold");
}

TEST_P(Tensors, FillTakesVecsBoolsAndHalves) {
  const Tensor points = exec.zeros<Vec<float, 2>>({2});
  points.fill(Vec<float, 2>{1, 2});
  EXPECT_EQ(points.to_vector<float>(), (Floats{1, 2, 1, 2}));
  points.transpose().fill(Vec<float, 2>{3, 4});
  EXPECT_EQ(points.to_vector<float>(), (Floats{3, 3, 4, 4}));

  const Tensor flags = exec.upload(std::vector<bool>{true, false, false});
  flags.slice(0, 2, 3).fill(true);
  EXPECT_EQ(flags.to_vector<bool>(), (std::vector<bool>{true, false, true}));

  const Tensor half = exec.empty({}, DataType::parse("float16"));
  for (const auto& [value, expected] : {std::pair{1.0, 0x3C00},
                                        {-2.5, 0xC100},
                                        {65504.0, 0x7BFF},
                                        {0x1p-24, 1},
                                        {0.0, 0},
                                        {0.1, 0x2E66},
                                        {1.99999, 0x4000}}) {
    std::uint16_t bits = 0;
    half.fill(value);
    half.copy_to_bytes(std::as_writable_bytes(std::span(&bits, 1)));
    EXPECT_EQ(bits, expected) << value;
  }
  EXPECT_ERROR(invalid_argument, half.fill(65520.0), "float16");
}

TEST_P(Tensors, EmptyOnesWorkEverywhere) {
  const Tensor none = exec.zeros<float>({0});
  none.fill(1);
  none.copy_from(exec.upload(Floats{}));
  none.copy_from(open().wrap(static_cast<float*>(nullptr), {0}));
  kernel("axpy").launch({0}, none, exec.zeros<float>({3}).slice(0, 3, 3), 1);
  EXPECT_TRUE(none.reshape({4, 0}).transpose().to_vector<float>().empty());
  none.copy_to_async(Floats{}).wait();
  kernel("axpy").launch({1}, none, none, 1);
  EXPECT_ERROR(kernel_failed, exec.wait(), "(0)");
}

TEST_P(Tensors, LargeTransfersHoldLittleBesideTheTensor) {
  const Ints values = count_up(6 << 20);
  const Tensor x = exec.upload(values, {3, 2 << 20});
  EXPECT_TRUE(x.to_vector<int>() == values);
  const Tensor odd = x.slice(1, 1, 2 << 20, 2);
  odd.copy_from(std::span(values).first(3 << 20));
  EXPECT_EQ(x.select(0, 2).select(0, 5).item<int>(), (2 << 20) + 2);
  EXPECT_EQ(std::memcmp(odd.to_vector<int>().data(), values.data(), odd.size_bytes()), 0);
  const MemoryReport report = exec.memory_report();
  EXPECT_LE(report.staging.peak_used_bytes, 10U << 20U);
  EXPECT_LE(report.device.peak_used_bytes, x.size_bytes() + (2U << 20U));

  const Tensor far = open().empty<int>(odd.shape());
  far.copy_from(odd);
  EXPECT_EQ(std::memcmp(far.to_vector<int>().data(), values.data(), far.size_bytes()), 0);
}

TEST_P(Tensors, AnAsynchronousReadSeesItsPlaceInTheQueue) {
  const Tensor x = exec.upload(Ints{1, 2});
  Ints early(2);
  Ints dropped(2);
  const Mark read = x.copy_to_async(early);
  static_cast<void>(x.copy_to_async(dropped));
  x.fill(9);
  exec.wait();
  EXPECT_TRUE(read.poll());
  EXPECT_EQ(early, (Ints{1, 2}));
  EXPECT_EQ(dropped, (Ints{0, 0}));
  early[0] = 5;
  read.wait();
  EXPECT_EQ(early[0], 5);
}

TEST(Memory, AnUploadIsNotOverwrittenByWorkOnTheMemorysLastOwner) {
  const auto device =
      std::make_shared<RemoteLikeDevice>(std::make_shared<RemoteLikeDevice::Controls>(
          RemoteLikeDevice::Controls{.show_memory = true}));
  const Executor exec(device);
  device->hold();
  const void* address = nullptr;
  {
    const Tensor old = exec.empty<int>({4});
    address = old.data();
    old.fill(-1);
  }
  const Tensor reused = exec.upload(count_up(4));
  EXPECT_EQ(reused.data(), address);
  EXPECT_EQ(reused.to_vector<int>(), count_up(4));
}

TEST_P(Tensors, RunningOutOfMemoryIsSurvivable) {
  ExecutorOptions config;
  config.memory.arena_bytes = 1U << 20U;
  const Executor small = open(config);
  std::optional<Tensor> all = small.zeros<std::uint8_t>({1 << 20});
  EXPECT_ERROR(out_of_memory, small.empty<std::uint8_t>({1000}), "1000");
  small.wait();
  all.reset();
  EXPECT_EQ(small.upload(Ints{4}).item<int>(), 4);
  EXPECT_ERROR(out_of_memory, exec.empty<std::uint8_t>({1LL << 55}), "36028797018963968");
}

TEST_P(Tensors, AnIdleExecutorHoldsLittleAndTrimReturnsTheRest) {
  EXPECT_EQ(exec.memory_stats().reserved_bytes, 0U);
  for (int round = 0; round < 1000; ++round) exec.empty<float>({1000 + round}).fill(round);
  exec.empty<float>({8 << 20});
  EXPECT_EQ(exec.memory_stats().used_bytes, 0U);
  EXPECT_GE(exec.trim(), 32U << 20U);
  EXPECT_EQ(exec.memory_stats().reserved_bytes, 0U);
}

// Only the pages that are touched take memory.
TEST_P(Tensors, IndicesPast32BitsReachTheRightBytes) {
  constexpr std::int64_t kSide = 50'000;
  const Tensor square = exec.empty<std::uint8_t>({kSide, kSide});
  const Tensor line = square.reshape({kSide * kSide});
  const Tensor corner = square.select(0, kSide - 1).slice(0, kSide - 3, kSide);
  corner.fill(1);
  kernel("stamp").launch(Range({line.size() - 1}, {line.size()}), line);
  EXPECT_EQ(corner.to_vector<std::uint8_t>(), (std::vector<std::uint8_t>{1, 1, 7}));
  const Tensor ends = line.slice(0, 0, line.size(), line.size() - 1);
  ends.copy_from(ends.slice(0, 1, -1, -1));
  EXPECT_EQ(line.select(0, 0).item<std::uint8_t>(), 7);
}

TEST_P(Tensors, WrappedMemoryIsUsedInPlace) {
  Ints host = count_up(6);
  const Tensor backwards = exec.wrap({&host[5], type_of<int>().scalar, {3}, Shape{-2}});
  kernel("add").launch({2}, backwards, 10);
  exec.wait();
  EXPECT_EQ(host, (Ints{0, 1, 2, 13, 4, 15}));
  EXPECT_EQ(exec.memory_stats().used_bytes, 0U);
  EXPECT_TRUE(exec.wrap(std::as_const(host).data(), {6}).is_read_only());

  bool released = false;
  const DataType type = type_of<int>().scalar;
  void* odd = reinterpret_cast<std::byte*>(host.data()) + 1;
  EXPECT_ERROR(invalid_argument, exec.wrap({odd, type, {1}, {}, false, [&] { released = true; }}),
               "aligned to 4");
  EXPECT_ERROR(invalid_argument, exec.wrap({nullptr, type, {1}}), "null");
  EXPECT_ERROR(invalid_argument, exec.wrap({host.data(), type, {2}, Shape{1, 1}}), "rank");
  EXPECT_ERROR(invalid_argument, exec.wrap({host.data(), type, {3}, Shape{INT64_MIN}}), "2^63");
  EXPECT_ERROR(invalid_argument, exec.wrap({host.data(), type, {2}, Shape{-(1LL << 58)}}), "space");
  EXPECT_FALSE(released);
}

}  // namespace
}  // namespace kiln::test
