#include "tests/core/support.hpp"

namespace kiln::test {
namespace {

TEST(DataTypes, ParseAndPrintByName) {
  for (const char* name :
       {"bool", "int8", "uint64", "float16", "float32x4", "boolx8", "float64x3x3", "struct:36:4"}) {
    EXPECT_EQ(ElementType::parse(name).name(), name);
  }
  EXPECT_EQ(ElementType::parse("float32x4"), (ElementType{DataType::parse("float32"), {4}}));
  for (const char* name :
       {"", "float", "bfloat16", "float32x", "float32x0", "float32x-1", "float32x4y", "int8x2x2x2",
        "int8x99999999999", "struct", "struct:6:4", "struct:4:3"}) {
    EXPECT_ERROR(invalid_argument, ElementType::parse(name), "is not a data type");
  }
}

TEST(Values, NumbersConvertOnlyWhereNothingIsLost) {
  enum class Colour : std::uint8_t { red, green };
  EXPECT_EQ(Value(Colour::green).as<Colour>(), Colour::green);
  EXPECT_EQ(Value(std::int8_t{-3}).as<double>(), -3);
  EXPECT_EQ(Value(INT64_MIN).as<std::int64_t>(), INT64_MIN);
  EXPECT_EQ(Value(INT64_MAX).as<std::uint64_t>(), INT64_MAX);
  EXPECT_TRUE(Value(1).as<bool>());
  EXPECT_EQ(Value(true).kind(), ValueKind::boolean);
  EXPECT_ERROR(invalid_argument, Value(256).as<std::uint8_t>(), "from 0 to 255", "256");
  EXPECT_ERROR(invalid_argument, Value(-1).as<std::uint64_t>(), "-1");
  EXPECT_ERROR(invalid_argument, Value(2).as<bool>(), "from 0 to 1");
  EXPECT_ERROR(invalid_argument, Value(1.0).as<int>(), "expected an integer",
               "floating-point number 1");
  EXPECT_ERROR(invalid_argument, Value(true).as<int>(), "the bool true");
  EXPECT_ERROR(invalid_argument, Value(1e300).as<float>(), "float32");
  EXPECT_EQ(Value(UINT64_MAX).as<std::uint64_t>(), UINT64_MAX);
  EXPECT_ERROR(invalid_argument, Value(UINT64_MAX).as<std::int64_t>(), "8 bytes");
}

TEST(Values, HoldEveryKind) {
  const Executor exec("cpu");
  const Function function = [] { return 1; };
  const Module module = Module::from_functions("empty", {});
  int place = 0;
  EXPECT_EQ(Value(std::string("a\0b", 3)).as<std::string_view>().size(), 3U);
  EXPECT_EQ(Value(std::vector<std::byte>(5)).as<Bytes>().size(), 5U);
  EXPECT_EQ(Value(DataType::parse("int16")).as<DataType>().to_string(), "int16");
  EXPECT_EQ(Value(ElementType::parse("int16x2")).as<ElementType>().name(), "int16x2");
  EXPECT_EQ(Value(DeviceId{2, 1}).as<DeviceId>(), (DeviceId{2, 1}));
  EXPECT_EQ(Value(exec.zeros<int>({3})).as<Tensor>().shape(), Shape{3});
  EXPECT_EQ(Value(exec.field<int>(Layout(1).dense(4))).to_string(), "a field of int32[4]");
  EXPECT_EQ(Value(function).as<Function>(), function);
  EXPECT_EQ(Value(module).as<Module>(), module);
  EXPECT_EQ(Value(static_cast<void*>(&place)).as<void*>(), &place);
  EXPECT_TRUE(Value(Tensor()).is_none());
  EXPECT_TRUE(Value(static_cast<const char*>(nullptr)).is_none());
  EXPECT_ERROR(invalid_argument, Value("text").as<Bytes>(), "expected bytes", "the string 'text'");
  EXPECT_ERROR(invalid_argument, Value().as<Tensor>(), "expected a tensor", "none");
  EXPECT_ERROR(invalid_argument, Value(ElementType::parse("int16x2")).as<DataType>(),
               "without lanes");
}

TEST(Values, ACopyOfABorrowedOneOwns) {
  std::string text(50, 'a');
  const Value borrowed = Value::borrow(text);
  const std::vector<Value> copies{borrowed, Value::borrow(borrowed)};
  text.assign(50, 'b');
  EXPECT_EQ(borrowed.as<std::string>(), text);
  for (const Value& copy : copies) EXPECT_EQ(copy.as<std::string>(), std::string(50, 'a'));
}

}  // namespace
}  // namespace kiln::test
