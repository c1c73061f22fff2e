// Each instruction and intrinsic of portable IR gives on Vulkan the bits that it gives on the CPU.
#include <bit>
#include <limits>
#include <random>
#include <regex>

#include "tests/compiler/support.hpp"

namespace kiln::test {
namespace {

using Words = std::vector<std::uint64_t>;
using Lines = std::vector<std::string>;

std::string with(const std::string& text, const std::string& pattern, const std::string& value) {
  return std::regex_replace(text, std::regex(pattern), value);
}

// Each case reads %x and %y, makes values whose names start with %_, and leaves an i64 in %_r.
std::string kernel_of(const std::string& prelude, const Lines& cases) {
  std::string ir = R"(define void @run(i64 %i, ptr %out, i64, i64, i64 %row, i64, ptr %xs, i64, i64,
      ptr %ys, i64, i64) "kiln-kernel"=
      "Index<1> i, View<uint64, 2> out, View<const uint64> x, View<const uint64> y" {
    %x.at = getelementptr i64, ptr %xs, i64 %i
    %y.at = getelementptr i64, ptr %ys, i64 %i
    %x.bits = load i64, ptr %x.at
    %y.bits = load i64, ptr %y.at
    %offset = mul i64 %i, %row
    %results = getelementptr i8, ptr %out, i64 %offset
  )" + prelude;
  for (std::size_t k = 0; k < cases.size(); ++k) {
    const std::string number = std::to_string(k);
    ir += with("\n" + cases[k] + "\n%_at = getelementptr i64, ptr %results, i64 " + number +
                   "\nstore i64 %_r, ptr %_at",
               "%_", "%case" + number + ".");
  }
  return ir + "\nret void\n}";
}

// Runs the cases on every pair of inputs, with TYPE standing for `type`.
void expect_agreement(const std::string& type, const std::string& prelude, const Lines& cases,
                      const Words& inputs) {
  Words xs;
  Words ys;
  for (const std::uint64_t x : inputs) {
    xs.insert(xs.end(), inputs.size(), x);
    ys.insert(ys.end(), inputs.begin(), inputs.end());
  }
  const std::string ir = with(kernel_of(prelude, cases), "TYPE", type);
  const auto run_on = [&](const char* device) {
    const Executor exec(device);
    const Tensor out = exec.zeros<std::uint64_t>({xs.size(), cases.size()});
    exec.compile(ir, {.lanes = 1}, "cases.ll")
        .kernel("run")
        .launch({xs.size()}, out, exec.upload(xs), exec.upload(ys));
    return out.to_vector<std::uint64_t>();
  };
  const Words expected = run_on("cpu");
  const Words actual = run_on("vulkan");
  for (std::size_t k = 0; k < cases.size(); ++k) {
    for (std::size_t i = 0, at = k; i < xs.size(); ++i, at += cases.size()) {
      if (actual[at] == expected[at]) continue;
      ADD_FAILURE() << type << std::hex << " x=" << xs[i] << " y=" << ys[i] << " gives "
                    << actual[at] << ", not " << expected[at] << ", in\n"
                    << cases[k];
      break;
    }
  }
}

Words integer_inputs(int width) {
  const std::uint64_t top = std::uint64_t{1} << (width - 1);
  Words inputs{0, 1, 2, 7, top - 1, top, top + 1, ~std::uint64_t{0}, ~std::uint64_t{2}};
  std::mt19937_64 engine(width);
  for (const int shift : {0, 0, 0, 17, 33, 57}) inputs.push_back(engine() >> shift);
  return inputs;
}

Lines integer_cases(int width) {
  const std::string widen =
      width == 64 ? "\n%_r = bitcast i64 %_v to i64" : "\n%_r = sext TYPE %_v to i64";
  Lines cases;
  const auto add = [&](const Lines& names, const std::string& form) {
    for (const std::string& name : names) cases.push_back(with(form, "NAME", name));
  };
  add({"add", "sub", "mul"}, "%_v = NAME TYPE %x, %y" + widen);
  add({"shl", "lshr", "ashr"},
      "%_n = urem TYPE %y, " + std::to_string(width) + "\n%_v = NAME TYPE %x, %_n" + widen);
  add({"udiv", "urem", "sdiv", "srem"},
      "%_up = add TYPE %y, 1\n%_bad = icmp ult TYPE %_up, 2\n%_d = select i1 %_bad, TYPE -3, TYPE "
      "%y\n%_v = NAME TYPE %x, %_d" +
          widen);
  add({"slt", "ule"}, "%_v = icmp NAME TYPE %x, %y\n%_r = sext i1 %_v to i64");
  add({"sitofp", "uitofp"}, "%_v = NAME TYPE %x to double\n%_r = bitcast double %_v to i64");
  add({"smin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "scmp", "ucmp"},
      "%_v = call TYPE @llvm.NAME(TYPE %x, TYPE %y)" + widen);
  add({"abs", "ctlz", "cttz"}, "%_v = call TYPE @llvm.NAME(TYPE %x, i1 false)" + widen);
  add({"ctpop", "bitreverse"}, "%_v = call TYPE @llvm.NAME(TYPE %x)" + widen);
  if (width % 16 == 0) add({"bswap"}, "%_v = call TYPE @llvm.NAME(TYPE %x)" + widen);
  add({"fshl", "fshr"},
      "%_n = xor TYPE %x, %y\n%_v = call TYPE @llvm.NAME(TYPE %x, TYPE %y, TYPE %_n)" + widen);
  add({"sadd", "uadd", "ssub", "usub", "smul", "umul"},
      "%_p = call {TYPE, i1} @llvm.NAME.with.overflow(TYPE %x, TYPE %y)\n%_o = extractvalue {TYPE, "
      "i1} %_p, 1\n"
      "%_w = extractvalue {TYPE, i1} %_p, 0\n%_v = select i1 %_o, TYPE 5, TYPE %_w" +
          widen);
  return cases;
}

TEST(Instructions, IntegersOfEveryWidth) {
  for (const int width : {5, 16, 32, 45, 64}) {
    const std::string cut = width == 64 ? "bitcast" : "trunc";
    expect_agreement("i" + std::to_string(width),
                     with("%x = CUT i64 %x.bits to TYPE\n%y = CUT i64 %y.bits to TYPE", "CUT", cut),
                     integer_cases(width), integer_inputs(width));
  }
}

TEST(Instructions, BitsMoveWithinWideIntegers) {
  const std::string prelude = R"(
    %x = zext i64 %x.bits to TYPE
    %y = zext i64 %y.bits to TYPE
    %high = shl TYPE %y, 71
    %middle = shl TYPE %x, 37
    %both = xor TYPE %high, %middle
    %whole = or TYPE %both, %y
    %count = and TYPE %x, 127)";
  Lines cases;
  for (const std::string shift : {"shl", "lshr", "ashr"}) {
    for (const std::string part : {"0", "50", "100"}) {
      cases.push_back(with(with("%_m = SHIFT TYPE %whole, %count\n%_p = lshr TYPE %_m, PART\n%_r = "
                                "trunc TYPE %_p to i64",
                                "SHIFT", shift),
                           "PART", part));
    }
  }
  for (const char* type : {"i128", "i135", "i256"})
    expect_agreement(type, prelude, cases, integer_inputs(64));
}

Lines float_cases() {
  // Any NaN stands for all.
  const std::string finish =
      "\n%_nan = fcmp uno TYPE %_v, %_v\n%_c = select i1 %_nan, TYPE 12345.0, TYPE %_v\n%_r = call "
      "i64 @bits(TYPE %_c)";
  Lines cases;
  const auto add = [&](const Lines& names, const std::string& form) {
    for (const std::string& name : names) cases.push_back(with(form, "NAME", name));
  };
  add({"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
       "une"},
      "%_v = fcmp NAME TYPE %x, %y\n%_r = zext i1 %_v to i64");
  add({"floor", "ceil", "trunc", "round", "roundeven", "fabs"},
      "%_v = call TYPE @llvm.NAME(TYPE %x)" + finish);
  add({"minimum", "maximum", "minimumnum", "maximumnum", "copysign"},
      "%_v = call TYPE @llvm.NAME(TYPE %x, TYPE %y)" + finish);
  add({"fptosi", "fptoui"}, "%_r = call i64 @llvm.NAME.sat(TYPE %x)");
  add({"fptosi", "fptoui"}, "%_v = call i8 @llvm.NAME.sat(TYPE %x)\n%_r = zext i8 %_v to i64");
  add({"3", "4", "8", "96", "144", "264", "512", "1019"},
      "%_v = call i1 @llvm.is.fpclass(TYPE %x, i32 NAME)\n%_r = zext i1 %_v to i64");
  return cases;
}

template <class T, class Bits>
void expect_floats_agree(const std::string& type, const std::string& prelude,
                         const std::string& to_bits) {
  using Limits = std::numeric_limits<T>;
  Words inputs{std::bit_cast<Bits>(Limits::quiet_NaN())};
  for (const double size :
       {0.0, 0.3, 0.5, 1.5, 2.5, 127.9, 128.0, 256.0, 0x1p23 - 0.5, 0x1p40 + 0.5, 0x1p52 - 0.5,
        0x1p63, 0x1p64, double{Limits::min()}, double{Limits::infinity()}}) {
    for (const double value : {size, -size})
      inputs.push_back(std::bit_cast<Bits>(static_cast<T>(value)));
  }
  Lines cases = float_cases();
  for (std::string& text : cases) text = with(text, R"(%_r = call i64 @bits\(TYPE %_c\))", to_bits);
  expect_agreement(type, prelude, cases, inputs);
}

TEST(Instructions, Floats) {
  expect_floats_agree<float, std::uint32_t>(
      "float",
      "%x.low = trunc i64 %x.bits to i32\n%y.low = trunc i64 %y.bits to i32\n"
      "%x = bitcast i32 %x.low to float\n%y = bitcast i32 %y.low to float",
      "%_b = bitcast float %_c to i32\n%_r = zext i32 %_b to i64");
  expect_floats_agree<double, std::uint64_t>(
      "double", "%x = bitcast i64 %x.bits to double\n%y = bitcast i64 %y.bits to double",
      "%_r = bitcast double %_c to i64");
}

}  // namespace
}  // namespace kiln::test
