#include <gmock/gmock.h>

#include <cstring>

#include "tests/core/shared_types.hpp"
#include "tests/graph/operators.hpp"

namespace kiln::test {
namespace {

using Blob = std::vector<std::byte>;

class Parameters : public testing::Test {
 protected:
  // Where the numbers lie in a blob of one tensor, "w", with one axis.
  static constexpr int kCount = 16;
  static constexpr int kNameBytes = 24;
  static constexpr int kTensorCount = 33;
  static constexpr int kRank = 65;
  static constexpr int kType = 69;
  static constexpr int kExtent = 73;
  static constexpr int kBytes = 81;

  template <class T>
  static Blob with(Blob changed, int offset, T value) {
    std::memcpy(&changed.at(offset), &value, sizeof value);
    return changed;
  }

  Executor exec{"cpu"};
  Blob blob = save_params({{"w", exec.upload(Floats{3, 4})}});
};

TEST_F(Parameters, SurviveARoundTrip) {
  const Tensor half = exec.empty({}, DataType::parse("float16"));
  half.fill(0.5);
  const Params params{{"é", half},
                      {"", exec.zeros<bool>({0, 3})},
                      {"grid", exec.upload(count_up(6), {2, 3}).transpose()}};
  const Blob saved = save_params(params);
  const Params loaded = load_params(exec, saved);
  EXPECT_EQ(loaded.at("grid").to_vector<int>(), (Ints{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(loaded.at("").shape(), Shape(0, 3));
  EXPECT_EQ(save_params(loaded), saved);
  EXPECT_TRUE(load_params(exec, save_params({})).empty());
  EXPECT_ERROR(unsupported, save_params({{"p", exec.zeros<Pair>({1})}}), "'p'", "struct");
  EXPECT_ERROR(invalid_argument, save_params({{std::string(5000, 'a'), half}}), "4096");
}

TEST_F(Parameters, LanesAndLegacyBoolsAreRead) {
  const Blob lanes = with(with(blob, kType, 0x0002'20'02), kExtent, std::int64_t{1});
  EXPECT_EQ(load_params(exec, lanes).at("w").shape(), Shape(1, 2));
  const Blob bools =
      with(save_params({{"w", exec.upload(std::vector{true, false})}}), kType, 0x0001'01'01);
  EXPECT_THAT(load_params(exec, bools).at("w").to_vector<bool>(),
              testing::ElementsAre(true, false));
}

TEST_F(Parameters, DamageIsRefusedWithItsCause) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 40;
  for (std::size_t size = 0; size < blob.size(); ++size)
    EXPECT_ERROR(invalid_file, load_params(exec, std::span(blob).first(size)), "truncated");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, 0, 0)), "not a parameter blob");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kCount, kHuge)), "limit is 1048576");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kCount, 1'000'000)), "truncated");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kNameBytes, kHuge)), "limit is 4096");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kTensorCount, 2)), "1 names for 2");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kRank, -1)), "'w'", "-1 axes");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kType, 0x0001'10'04)), "'w'",
               "type code 4");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kExtent, -kHuge)), "'w'", "negative");
  EXPECT_ERROR(invalid_file, load_params(exec, with(blob, kBytes, 4)), "'w'", "takes 8");
  EXPECT_ERROR(invalid_file, load_params(exec, with(with(blob, kExtent, kHuge), kBytes, 4 * kHuge)),
               "'w'", "truncated");
  blob.push_back(std::byte{0});
  EXPECT_EQ(load_params(exec, blob).size(), 1U);
  blob.push_back(std::byte{1});
  EXPECT_ERROR(invalid_file, load_params(exec, blob), "2 bytes follow");
}

TEST_F(Parameters, AGraphTakesAllOrNoneAndGivesThemBack) {
  const Graph graph(exec, sum_graph(), host_operators());
  graph.load_params(blob);
  const Tensor ones = exec.upload(Floats{1, 1});
  EXPECT_ERROR(invalid_argument,
               graph.load_params(save_params({{"w", ones}, {"x", exec.zeros<float>({3})}})), "'x'",
               "float32[3]");
  EXPECT_EQ(save_params(graph.params()), blob);

  const LogCapture log;
  graph.load_params(save_params({{"unused", ones}, {"w", ones}}));
  EXPECT_THAT(log.warnings, testing::ElementsAre(testing::HasSubstr("unused")));
  EXPECT_EQ(graph.get_input("w").to_vector<float>(), (Floats{1, 1}));
}

}  // namespace
}  // namespace kiln::test
