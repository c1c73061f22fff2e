// The field headers as the host compiler builds them, so that ThreadSanitizer sees their races.
#include <gmock/gmock.h>

#include <atomic>
#include <barrier>
#include <kiln/kernel/field.hpp>
#include <set>
#include <thread>
#include <vector>

#include "tests/kernel/failure_of.hpp"

namespace kiln::test {
namespace {

using Word = std::uint32_t;

constexpr int kThreads = 8;
constexpr int kItems = 100'000;
constexpr Word kBlocks = 64;
constexpr Word kBlockCells = 32;
constexpr Word kLeaves = 1;  // The pool.

// Layout(1).pointer(kBlocks).bitmasked(kBlockCells) of ints, laid out by hand.
class HostField {
 public:
  explicit HostField(Word capacity) {
    const auto at = [&](const void* member) {
      return static_cast<const char*>(member) - reinterpret_cast<const char*>(&memory_);
    };
    places_[0] = {.nodes = at(memory_.slots)};
    places_[kLeaves] = {.nodes = at(memory_.nodes),
                        .tags = at(memory_.tags),
                        .entries = at(memory_.entries),
                        .capacity = capacity};
  }

  kernel_detail::FieldStorage storage() {
    return {reinterpret_cast<char*>(&memory_), places_, &layout_.head, 0};
  }
  Field<int> field() { return Field<int>(storage()); }
  Word& slot(Word block) { return memory_.slots[block]; }
  const device_abi::Pool& pool() const { return memory_.levels[kLeaves].pool; }

  std::multiset<int> listed_blocks() const {
    std::multiset<int> blocks;
    for (Word i = 0; i < pool().live; ++i)
      blocks.insert(static_cast<int>(memory_.entries[i].index));
    return blocks;
  }

 private:
  struct Node {
    int cells[kBlockCells];
    Word masks[2];
  };

  struct {
    device_abi::FieldState state;
    device_abi::LevelState levels[3];
    Word slots[kBlocks];
    Node nodes[kBlocks + 1];
    Word tags[kBlocks + 1];
    device_abi::ListEntry entries[kBlocks];
  } memory_{};
  device_abi::PoolPlaces places_[3] = {};
  const struct {
    device_abi::FieldLayout head{
        {}, {1, 1, 1, kBlocks * kBlockCells}, 2, 2, 2, sizeof(int), sizeof(Word) * kBlocks};
    device_abi::FieldLevel levels[2]{{LevelKind::pointer,
                                      kBlocks,
                                      {1, 1, 1, kBlocks},
                                      {1, 1, 1, kBlockCells},
                                      0,
                                      kBlocks,
                                      0,
                                      sizeof(Node)},
                                     {LevelKind::bitmasked,
                                      kBlockCells,
                                      {1, 1, 1, kBlockCells},
                                      {1, 1, 1, 1},
                                      kLeaves,
                                      kBlockCells,
                                      offsetof(Node, masks),
                                      0}};
  } layout_;
};

// Each thread takes its share of the items through one phase after another, all in step.
template <class... Phases>
void race(int items, const Phases&... phases) {
  std::barrier together(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (int first = 0; first < kThreads; ++first) {
    threads[first] = std::jthread([&, first] {
      const auto run = [&](const auto& phase) {
        together.arrive_and_wait();
        for (int item = first; item < items; item += kThreads) phase(item);
      };
      (run(phases), ...);
    });
  }
}

TEST(FieldRace, ContendedActivationFillsAPoolThatJustFits) {
  constexpr int kUsed = 50;
  constexpr int kCells = kUsed * kBlockCells;
  for (int round = 0; round < 50; ++round) {
    HostField host(kUsed);
    const Field<int> field = host.field();
    race(kCells * kThreads, [&](int item) {
      const int cell = item / kThreads * 37 % kCells;
      atomic_add(field.activate(cell), 1);
      field.is_active((cell + 500) % kCells);
    });
    for (int cell = 0; cell < kCells; ++cell) ASSERT_EQ(field[cell], kThreads) << cell;
    const std::multiset<int> listed = host.listed_blocks();
    ASSERT_EQ(listed.size(), kUsed);
    ASSERT_EQ(std::set(listed.begin(), listed.end()).size(), kUsed);
  }
}

TEST(FieldRace, EveryItemMayPauseBetweenAllocatingAndPublishing) {
  constexpr int kUsed = 3;
  HostField host(kUsed);
  const kernel_detail::FieldStorage storage = host.storage();
  std::vector<Word> tags(kItems);
  std::vector<Word> nodes(kItems);
  race(
      kItems,
      [&](int item) {
        tags[item] = storage.agree_on_tag(kLeaves, host.slot(item % kUsed));
        nodes[item] = storage.find_free(kLeaves, tags[item]);
      },
      [&](int item) {
        const Word block = item % kUsed;
        const device_abi::ListEntry entry{.node = nodes[item], .index = block};
        EXPECT_EQ(storage.publish(kLeaves, host.slot(block), tags[item], entry), nodes[block]);
      });
  EXPECT_THAT(std::set(nodes.begin(), nodes.end()), testing::ElementsAre(1, 2, 3));
  EXPECT_THAT(host.listed_blocks(), testing::ElementsAre(0, 1, 2));
}

TEST(FieldRace, ItemsThatFindThePoolFullLeaveTheOthersCellsWhole) {
  HostField host(5);
  const Field<int> field = host.field();
  std::atomic<int> added = 0;
  std::atomic<int> refused = 0;
  race(2000, [&](int item) {
    const std::string failure = failure_of([&] {
      atomic_add(field.activate(item % 9 * kBlockCells), 1);
      ++added;
    });
    if (failure.find("ran out of blocks") != std::string::npos) ++refused;
  });
  int total = 0;
  for (Word block = 0; block < kBlocks; ++block) total += field[block * kBlockCells];
  EXPECT_EQ(total, added);
  EXPECT_EQ(added + refused, 2000);
  EXPECT_GT(refused, 0);
  EXPECT_LE(host.pool().live, 5U);
}

TEST(FieldRace, CellsOfOneMaskAreActivatedAndDeactivatedAtOnce) {
  HostField host(kBlocks);
  const Field<int> field = host.field();
  constexpr int kCells = kBlocks * kBlockCells;
  race(
      kCells,
      [&](int cell) {
        if (cell % 2 == 0) field.activate(cell) = 1;
      },
      [&](int cell) {
        if (cell % 2 == 0) {
          field.deactivate(cell);
        } else {
          field.activate(cell) = 1;
        }
      });
  for (int cell = 0; cell < kCells; ++cell) {
    ASSERT_EQ(field.is_active(cell), cell % 2 == 1) << cell;
    ASSERT_EQ(field[cell], cell % 2) << cell;
  }
}

}  // namespace
}  // namespace kiln::test
