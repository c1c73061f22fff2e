// Lanes give the bits that the host's compiler does, and touch nothing outside their tensors.
#include <sys/mman.h>

#include <algorithm>
#include <kiln/module_file.hpp>
#include <random>
#include <span>

#include "tests/lanes/kernels/patterns.hpp"
#include "tests/lanes/support.hpp"

namespace kiln::test {
namespace {

constexpr const char* kPatternsFile = KERNELS "/patterns.hpp";

struct Pattern {
  const char* name;
  void (*on_host)(Index<1>, View<int>, View<const int>);
  int numbers;  // For each item, in both tensors.
};

#define PATTERN(name, numbers) \
  Pattern { #name, patterns::name, numbers }
const std::array kPatterns{
    PATTERN(branches, 1),
    PATTERN(escape, 1),
    PATTERN(nested_exits, 1),
    PATTERN(uniform_loop_in_a_branch, 1),
    PATTERN(jump_into_a_loop, 1),
    PATTERN(reversed, 1),
    PATTERN(clamped_and_wrapped, 1),
    PATTERN(guarded_neighbours, 1),
    PATTERN(wild_when_inactive, 1),
    PATTERN(pairs, 2),
    PATTERN(triples, 3),
    PATTERN(sixes, 6),
    PATTERN(some_triples, 3),
    PATTERN(some_bytes, 1),
    PATTERN(records_backwards, 4),
    PATTERN(first_of_a_record, 4),
    PATTERN(scattered_records, 3),
    PATTERN(chosen_loads, 1),
    PATTERN(reads_its_own_stores, 2),
    PATTERN(sorted_locals, 1),
    PATTERN(local_table, 1),
    PATTERN(mixed_locals, 1),
    PATTERN(divisions, 1),
    PATTERN(conversions, 1),
    PATTERN(float_classes, 1),
};

// Numbers that start or end right at a page that cannot be touched.
class Fenced {
 public:
  Fenced(std::span<const int> values, bool at_end)
      : pages_(static_cast<int*>(
            mmap(nullptr, 3 * kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    const std::span<int> open(pages_ + (kBytes / sizeof(int)), kBytes / sizeof(int));
    EXPECT_EQ(mprotect(open.data(), kBytes, PROT_READ | PROT_WRITE), 0);
    numbers_ = at_end ? open.last(values.size()) : open.first(values.size());
    std::ranges::copy(values, numbers_.begin());
  }
  ~Fenced() { munmap(pages_, 3 * kBytes); }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;

  Tensor tensor(const Executor& executor) const {
    return executor.wrap(numbers_.data(), {numbers_.size()});
  }

 private:
  static constexpr std::size_t kBytes = 1 << 16;
  int* pages_;
  std::span<int> numbers_;
};

void expect_hosts_bits(const Executor& executor, const Kernel& kernel, const Pattern& pattern,
                       bool in_place = false) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (const int items : {5, 32, 64, 67, 128, 159}) {
    for (const bool at_end : {false, true}) {
      const std::int64_t size = std::int64_t{items} * pattern.numbers;
      std::vector<int> in(size);
      for (int& number : in) number = static_cast<int>(random() % 1000);
      std::vector<int> expected = in;
      const Fenced out_memory(in, at_end);
      const Fenced in_memory(in, at_end);
      for (int i = 0; i < items; ++i) {
        pattern.on_host(Index<1>(i), {expected.data(), size},
                        {(in_place ? expected : in).data(), size});
      }
      const Tensor out = out_memory.tensor(executor);
      kernel.launch({items}, out, in_place ? out : in_memory.tensor(executor));
      ASSERT_EQ(out.to_vector<int>(), expected) << pattern.name << " over " << items;
    }
  }
}

class Exactness : public testing::TestWithParam<int> {
 protected:
  Executor executor = one_thread();
};

TEST_P(Exactness, EveryPatternGivesTheHostsBits) {
  const Module module = executor.compile_file(kPatternsFile, {.lanes = GetParam()});
  for (const Pattern& pattern : kPatterns) {
    const Kernel kernel = module.kernel(std::string("kiln::patterns::") + pattern.name);
    expect_hosts_bits(executor, kernel, pattern);
    EXPECT_EQ(lanes_of(kernel), GetParam()) << pattern.name;
  }
}

TEST_P(Exactness, OneTensorMayBePassedTwice) {
  const Kernel kernel = executor.compile_file(kPatternsFile, {.lanes = GetParam()})
                            .kernel("kiln::patterns::reads_its_own_stores");
  expect_hosts_bits(executor, kernel, PATTERN(reads_its_own_stores, 2), true);
  EXPECT_EQ(lanes_of(kernel), GetParam());
}

INSTANTIATE_TEST_SUITE_P(Lanes, Exactness, testing::Values(4, 8, 16, 32),
                         testing::PrintToStringParamName());

// Without checks, nothing but the masks keeps a lane from a fence.
TEST(Sse2, GivesTheHostsBitsWithoutBoundsChecks) {
  const Executor executor = one_thread();
  const BuiltModule built = build_module_file(
      kPatternsFile, {.compile = {.bounds_checks = false, .lanes = 4}, .targets = {"x86-64"}});
  const Module module = executor.load(built.bytes, "patterns");
  for (const Pattern& pattern : kPatterns) {
    const Kernel kernel = module.kernel(std::string("kiln::patterns::") + pattern.name);
    expect_hosts_bits(executor, kernel, pattern);
    EXPECT_EQ(lanes_of(kernel), 4) << pattern.name;
  }
}

// The suite above runs this code only where the processor has AVX-512.
TEST(Avx512, EveryPatternCompilesToSixteenLanes) {
  const BuiltModule built =
      build_module_file(kPatternsFile, {.compile = {.lanes = 16}, .targets = {"x86-64-v4"}});
  const std::vector<Entry> entries = inspect_module(built.bytes, "patterns").images.at(0).entries;
  EXPECT_GE(entries.size(), kPatterns.size());
  for (const Entry& entry : entries) EXPECT_EQ(entry.lanes, 16) << entry.symbol;
}

}  // namespace
}  // namespace kiln::test
