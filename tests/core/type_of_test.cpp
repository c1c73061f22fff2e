#include <array>

#include "tests/core/shared_types.hpp"
#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

std::uint64_t fold(std::initializer_list<std::pair<const char*, int>> runs) {
  std::uint64_t members = 0;
  for (const auto& [name, count] : runs) {
    for (int i = 0; i < count; ++i) members = detail::add_member(members, DataType::parse(name));
  }
  return members;
}

template <class T>
constexpr std::uint64_t kMembers = type_of<T>().scalar.members;

TEST(TypeOf, ScalarsMatchByLayout) {
  EXPECT_EQ(type_of<long>(), type_of<long long>());
  EXPECT_EQ(type_of<char>().to_string(), "int8");
  EXPECT_EQ(type_of<Phase>().to_string(), "uint8");
  EXPECT_EQ(type_of<const bool>().to_string(), "bool");
  EXPECT_EQ((type_of<Mat<double, 2, 3>>().to_string()), "Mat<float64, 2, 3>");
}

TEST(TypeOf, ListsTheScalarsOfNestedAggregates) {
  EXPECT_EQ(kMembers<Particle>,
            fold({{"float32", 7}, {"int64", 1}, {"int8", 3}, {"uint8", 1}, {"bool", 1}}));
  struct Derived : Pair {
    std::array<Vec<double, 2>, 2> ends;
    short level = 3;
  };
  EXPECT_EQ(kMembers<Derived>, fold({{"int32", 1}, {"float32", 1}, {"float64", 4}, {"int16", 1}}));
}

struct Greedy {
  Greedy() = default;
  template <class T>
  Greedy(T /*anything*/) {}
  char first, second;
};

// A partial list would refuse a struct that the kernel shares.
TEST(TypeOf, GivesNoListRatherThanAWrongOne) {
  struct Empty {};
  struct WithPointer {
    int a;
    int* p;
  };
  struct WithUnion {
    int a;
    union {
      float f;
      int i;
    } u;
  };
  struct WithBits {
    int a : 3;
    int b : 5;
  };
  struct WithEmpty {
    double a;
    char b;
    Empty e;
    char c;
  };
  struct HiddenInPadding {
    double a;
    char b;
    Greedy g;
  };
  struct Long {
    float values[1000];
  };
  EXPECT_EQ(kMembers<WithPointer>, 0U);
  EXPECT_EQ(kMembers<WithUnion>, 0U);
  EXPECT_EQ(kMembers<WithBits>, 0U);
  EXPECT_EQ(kMembers<WithEmpty>, 0U);
  EXPECT_EQ(kMembers<HiddenInPadding>, 0U);
  EXPECT_EQ(kMembers<Greedy>, 0U);
  EXPECT_EQ(kMembers<Long>, 0U);
}

}  // namespace
}  // namespace kiln::test
