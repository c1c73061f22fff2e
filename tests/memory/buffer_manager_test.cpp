#include "memory/buffer_manager.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <kiln/error.hpp>
#include <random>
#include <set>
#include <vector>

#include "tests/memory/mock_device.hpp"

namespace kiln {
namespace {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
constexpr std::uint64_t kUnit = BufferManager::kAlignment;

std::uint64_t rounded(std::uint64_t bytes) {
  return std::max(kUnit, (bytes + kUnit - 1) / kUnit * kUnit);
}

std::string refusal(BufferManager& manager, std::uint64_t bytes) {
  try {
    manager.allocate(bytes);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::out_of_memory);
    return error.what();
  }
  return "";
}

struct Scenario {
  const char* name;
  std::uint64_t capacity;
  MemoryOptions options;

  friend void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }
};

// Knows only which address ranges are live, and derives from that what the manager must say.
class Model {
 public:
  explicit Model(const Scenario& scenario)
      : options_(scenario.options),
        device_(scenario.capacity),
        manager_(device_, MemoryKind::device, options_) {}

  void step(std::mt19937_64& random) {
    const std::uint64_t choice = random() % 100;
    device_.busy = true;
    if (choice < 53) {
      allocate(random() % (std::uint64_t{2} << (random() % 27)));
    } else if (choice < 99 && !live_.empty()) {
      free(std::next(live_.begin(), static_cast<std::ptrdiff_t>(random() % live_.size())));
    } else {
      trim();
    }
    device_.busy = false;
    check_stats();
  }

  void free_all() {
    while (!live_.empty()) free(live_.begin());
    check_stats();
    trim();
    EXPECT_EQ(manager_.stats().reserved_bytes, options_.arena_bytes);
  }

  int refusals = 0;

 private:
  using Live = std::map<std::uint64_t, Buffer>;

  void allocate(std::uint64_t bytes) {
    const std::uint64_t largest_before = manager_.stats().largest_free_bytes;
    Buffer buffer;
    try {
      buffer = manager_.allocate(bytes);
    } catch (const Error& error) {
      ++refusals;
      ASSERT_EQ(error.code(), ErrorCode::out_of_memory);
      ASSERT_GT(rounded(bytes), largest_before);
      ASSERT_GT(rounded(bytes), budget() - device_.reserved_bytes);
      return;
    }
    const auto slab = static_cast<std::uint64_t>(buffer.location.slab);
    ASSERT_EQ(buffer.size, bytes);
    ASSERT_EQ(buffer.address % kUnit, 0);
    ASSERT_EQ(buffer.address, slab + buffer.location.offset);
    ASSERT_LE(buffer.location.offset + rounded(bytes), device_.slabs.at(slab));
    ASSERT_TRUE(live_.emplace(buffer.address, buffer).second);
    used_ += rounded(bytes);
    peak_used_ = std::max(peak_used_, used_);
  }

  void free(Live::iterator entry) {
    used_ -= rounded(entry->second.size);
    manager_.free(entry->second);
    live_.erase(entry);
  }

  void trim() {
    const std::uint64_t before = device_.reserved_bytes;
    const std::uint64_t released = manager_.trim();
    ASSERT_EQ(released, before - device_.reserved_bytes);
    for (const auto& [address, bytes] : device_.slabs) {
      const bool used = live_.lower_bound(address) != live_.lower_bound(address + bytes);
      ASSERT_TRUE(used || options_.arena_bytes != 0);
    }
  }

  std::uint64_t budget() const {
    if (options_.arena_bytes != 0) return options_.arena_bytes;
    return options_.limit_bytes != 0 ? options_.limit_bytes : device_.info().memory_bytes;
  }

  // Also checks that every live buffer lies in a slab, apart from the others.
  std::uint64_t largest_gap() const {
    std::uint64_t largest = 0;
    auto entry = live_.begin();
    for (const auto& [address, bytes] : device_.slabs) {
      std::uint64_t end = address;
      for (; entry != live_.end() && entry->first < address + bytes; ++entry) {
        EXPECT_GE(entry->first, end);
        largest = std::max(largest, entry->first - end);
        end = entry->first + rounded(entry->second.size);
      }
      largest = std::max(largest, address + bytes - end);
    }
    EXPECT_EQ(entry, live_.end());
    return largest;
  }

  void check_stats() const {
    const MemoryStats stats = manager_.stats();
    ASSERT_EQ(stats.used_bytes, used_);
    ASSERT_EQ(stats.peak_used_bytes, peak_used_);
    ASSERT_EQ(stats.allocations, live_.size());
    ASSERT_EQ(stats.slabs, device_.slabs.size());
    ASSERT_EQ(stats.reserved_bytes, device_.reserved_bytes);
    ASSERT_GE(stats.peak_reserved_bytes, stats.reserved_bytes);
    ASSERT_LE(stats.peak_reserved_bytes, budget());
    // Free neighbours have merged exactly if the largest free piece is the largest gap. With no
    // budget, a gap may end in a large buffer's padding.
    const std::uint64_t padding = options_.arena_bytes + options_.limit_bytes == 0 ? 4096 : 1;
    ASSERT_LT(largest_gap() - stats.largest_free_bytes, padding);
  }

  MemoryOptions options_;
  MockDevice device_;
  BufferManager manager_;
  Live live_;
  std::uint64_t used_ = 0;
  std::uint64_t peak_used_ = 0;
};

class RandomOperations : public testing::TestWithParam<Scenario> {};

TEST_P(RandomOperations, AgreeWithAModel) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Model model(GetParam());
    for (int step = 0; step < 3000; ++step) {
      model.step(random);
      ASSERT_FALSE(HasFailure()) << "at step " << step;
    }
    model.free_all();
    const bool is_roomy = std::string_view(GetParam().name) == "roomy";
    EXPECT_EQ(model.refusals == 0, is_roomy);
  }
}

INSTANTIATE_TEST_SUITE_P(BufferManager, RandomOperations,
                         testing::Values(Scenario{"roomy", 1024 * kGiB, {}},
                                         Scenario{"small_device", 200 * kMiB, {}},
                                         Scenario{"limit", kGiB, {.limit_bytes = 150 * kMiB + 7}},
                                         Scenario{"arena", kGiB, {.arena_bytes = 150 * kMiB}}));

class Growing : public testing::Test {
 protected:
  MockDevice device_{64 * kGiB};
  BufferManager manager_{device_, MemoryKind::device, {}};
};

TEST_F(Growing, StartsSmallAndGrowsInFewSteps) {
  EXPECT_EQ(device_.reserved_bytes, 0);
  manager_.allocate(4);
  EXPECT_LE(device_.reserved_bytes, 2 * kMiB);
  for (int piece = 0; piece < 10000; ++piece) manager_.allocate(50000);
  EXPECT_LE(device_.reserve_calls, 14);
  EXPECT_LE(device_.reserved_bytes, manager_.stats().used_bytes + (66 * kMiB));
}

TEST_F(Growing, HugeBuffersWasteAtMostAPageEach) {
  for (int piece = 0; piece < 3; ++piece) manager_.allocate((5 * kGiB) + kUnit);
  EXPECT_LE(device_.reserved_bytes - manager_.stats().used_bytes, 3 * 4096);
}

TEST_F(Growing, ASteadyLoopStopsCallingTheDevice) {
  const auto round = [&] {
    const Buffer grid = manager_.allocate(kGiB + 12345);
    manager_.free(manager_.allocate(100));
    manager_.free(grid);
    manager_.free(manager_.allocate(2 * kGiB));
    std::vector<Buffer> pieces(100);
    for (Buffer& piece : pieces) piece = manager_.allocate(kMiB);
    for (const Buffer& piece : pieces) manager_.free(piece);
  };
  round();
  const int calls = device_.reserve_calls;
  for (int repeat = 0; repeat < 100; ++repeat) round();
  EXPECT_EQ(device_.reserve_calls, calls);
}

TEST_F(Growing, OutgrownSlabsAreNotHoarded) {
  for (std::uint64_t size = 1; size <= 8; ++size) manager_.free(manager_.allocate(size * kGiB));
  EXPECT_LE(manager_.stats().peak_reserved_bytes, (8 * kGiB) + kMiB);
}

TEST_F(Growing, ASmallBufferDoesNotPinAHugeSlab) {
  manager_.free(manager_.allocate(4 * kGiB));
  manager_.allocate(8);
  manager_.trim();
  EXPECT_LE(device_.reserved_bytes, 2 * kMiB);
}

TEST_F(Growing, LargeBuffersStartAtDifferentPlacesInAPage) {
  for (const std::uint64_t bytes : {kMiB / 4, 64 * kMiB}) {
    std::set<std::uint64_t> places;
    for (int piece = 0; piece < 6; ++piece) places.insert(manager_.allocate(bytes).address % 4096);
    EXPECT_EQ(places.size(), 6);
  }
}

TEST_F(Growing, AbsurdSizesAreRefusedWithoutOverflow) {
  for (const std::uint64_t bytes : {~std::uint64_t{0}, ~std::uint64_t{0} - 4096, kGiB << 31}) {
    EXPECT_NE(refusal(manager_, bytes), "");
  }
  EXPECT_NE(manager_.allocate(0).address, manager_.allocate(0).address);
}

TEST(BufferManager, EveryByteOfABudgetIsUsable) {
  for (const std::uint64_t piece : {kMiB + kUnit, (100 * kMiB) + kUnit}) {
    for (const MemoryOptions options :
         {MemoryOptions{.arena_bytes = 3 * piece}, MemoryOptions{.limit_bytes = 3 * piece}}) {
      MockDevice device(kGiB);
      BufferManager manager(device, MemoryKind::device, options);
      const std::vector buffers{manager.allocate(piece), manager.allocate(piece),
                                manager.allocate(piece)};
      EXPECT_NE(refusal(manager, 1), "");
      for (const Buffer& buffer : buffers) manager.free(buffer);
      EXPECT_EQ(refusal(manager, 3 * piece), "");
    }
  }
}

TEST(BufferManager, OutOfMemoryGivesTheSizesAndIsSurvivable) {
  MockDevice device(kGiB);
  BufferManager manager(device, MemoryKind::device, {.arena_bytes = 4 * kMiB});
  const Buffer first = manager.allocate(3 * kMiB);
  EXPECT_EQ(refusal(manager, 2 * kMiB),
            "out of memory on 'mock': cannot allocate 2097152 bytes (2.0 MiB); 3145728 bytes (3.0 "
            "MiB) in use, 4194304 bytes (4.0 MiB) reserved, largest free piece 1048576 bytes (1.0 "
            "MiB); the arena is fixed at 4194304 bytes (4.0 MiB)");
  manager.free(first);
  EXPECT_EQ(refusal(manager, 2 * kMiB), "");
  EXPECT_EQ(device.reserve_calls, 1);
}

TEST(BufferManager, RefusesAnArenaPastTheDeviceOrTheLimit) {
  MockDevice device(kMiB);
  EXPECT_THROW(BufferManager(device, MemoryKind::device, {.arena_bytes = 2 * kMiB}), Error);
  EXPECT_THROW(BufferManager(device, MemoryKind::device, {.arena_bytes = ~std::uint64_t{0}}),
               Error);
  EXPECT_THROW(BufferManager(device, MemoryKind::device, {.arena_bytes = 512, .limit_bytes = 256}),
               Error);
}

}  // namespace
}  // namespace kiln
