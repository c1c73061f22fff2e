// How many lanes the compiler chooses for each level of x86-64, and what it says about that.
#include <kiln/module_file.hpp>

#include "tests/lanes/support.hpp"

namespace kiln::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// The entry for whole and separate tensors.
Entry entry_for(const std::string& source, const CompileOptions& options = {},
                const std::string& target = "x86-64-v3") {
  const BuiltModule built =
      build_module("#include <kiln/kernel.hpp>\nusing namespace kiln;\n" + source,
                   {.compile = options, .targets = {target}});
  std::vector<Entry> entries = inspect_module(built.bytes, "choice").images.at(0).entries;
  std::erase_if(entries, [](const Entry& entry) { return entry.variant.listed; });
  return entries.back();
}

testing::AssertionResult refuses(const Entry& entry, const std::string& reason) {
  if (entry.lanes == 1 && testing::Value(entry.notes, Contains(HasSubstr(reason)))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << entry.lanes << " lanes: " << testing::PrintToString(entry.notes);
}

constexpr const char* kAxpy =
    "KILN_KERNEL void k(Index<1> i, View<float> y, View<const float> x) { y[i] += 2 * x[i]; }";

constexpr const char* kSparseRows = R"(
KILN_KERNEL void k(Index<1> row, View<float> y, View<const int> starts, View<const int> columns,
                   View<const float> x) {
  float total = 0;
  for (int at = starts[row]; at < starts[row + 1]; ++at) total += x[columns[at]];
  y[row] = total;
})";

TEST(Choice, FillsOneRegisterOfEachLevel) {
  EXPECT_EQ(entry_for(kAxpy, {}, "x86-64").lanes, 4);
  EXPECT_EQ(entry_for(kAxpy, {}, "x86-64-v3").lanes, 8);
  const Entry widest = entry_for(kAxpy, {}, "x86-64-v4");
  EXPECT_EQ(widest.lanes, 16);
  EXPECT_THAT(widest.notes, Contains(testing::StartsWith("16 lanes")));
}

TEST(Choice, TakesSeveralRegistersWhereEachPassWaitsForTheLast) {
  EXPECT_GT(entry_for(R"(KILN_KERNEL void k(Index<1> i, View<float> y) {
              float z = 0;
              while (z < 4) z = z * z + y[i];
              y[i] = z;
            })")
                .lanes,
            8);
}

TEST(Choice, FallsBackWhereLanesWouldLoseUnlessForced) {
  EXPECT_TRUE(refuses(entry_for(kSparseRows), "scattered loads and stores"));
  EXPECT_EQ(entry_for(kSparseRows, {.lanes = 16}, "x86-64-v4").lanes, 16);
}

TEST(Choice, LeavesALoopAlongAnItemsOwnRowToLlvm) {
  const std::string source = R"(
  KILN_KERNEL void k(Index<1> i, View<float> y, View<const float, 2> a, View<const float> x) {
    float total = 0;
    for (long k = 0; k < x.size(); ++k) total += (a(i, k) - x[k]) * (a(i, k) - x[k]);
    y[i] = total;
  })";
  EXPECT_TRUE(refuses(entry_for(source, {.fast_math = true}), "scattered loads and stores"));
  // A sum that must keep its order gains nothing there.
  EXPECT_EQ(entry_for(source).lanes, 8);
}

TEST(Choice, FollowsTheOptions) {
  EXPECT_TRUE(refuses(entry_for(kAxpy, {.lanes = 1}), "one item at a time was asked for"));
  EXPECT_TRUE(refuses(entry_for(kAxpy, {.debug = true, .lanes = 8}), "debug build"));
}

TEST(Choice, NamesWhatLanesCannotDo) {
  const auto forced = [](const std::string& parameters, const std::string& body) {
    return entry_for("KILN_KERNEL void k(Index<1> i, View<int> x" + parameters + ") {" + body + "}",
                     {.lanes = 16});
  };
  EXPECT_TRUE(refuses(forced("", R"(
    struct __attribute__((packed)) Wide { long long a : 60, b : 60; };
    reinterpret_cast<Wide*>(x.data())[i].b += 1;)"),
                      "an integer of over 64 bits"));
  EXPECT_TRUE(refuses(forced("", "int a[4000] = {}; a[x[i]] = 1; x[i] = a[x[0]];"),
                      "16 copies of its local arrays"));
  EXPECT_TRUE(refuses(forced(", Sum<Vec<int, 65>> s", "s += Vec<int, 65>::filled(x[i]);"),
                      "reductions hold over 64 numbers"));
  EXPECT_TRUE(refuses(forced(", Sum<int> a, Sum<int> b", "(x[i] > 0 ? a : b) += 1;"),
                      "whether 'a' is the reduction to use"));
}

}  // namespace
}  // namespace kiln::test
