// Floating-point arithmetic and comparison.
#include <numbers>

#include "tests/standins/cuda/ptx/rounding.hpp"
#include "tests/standins/cuda/ptx/statement.hpp"

namespace standin::ptx {
namespace {

using std::uint64_t;

template <class T>
T add(T a, T b) {
  return a + b;
}
template <class T>
T subtract(T a, T b) {
  return a - b;
}
template <class T>
T multiply(T a, T b) {
  return a * b;
}
template <class T>
T divide(T a, T b) {
  return a / b;
}
template <class T>
T fuse(T a, T b, T c) {
  return std::fma(a, b, c);
}
template <class T>
T reciprocal(T a) {
  return 1 / a;
}
template <class T>
T root(T a) {
  return std::sqrt(a);
}
template <class T>
T reciprocal_root(T a) {
  return 1 / std::sqrt(double{a});
}
template <class T>
T negate(const Mode& mode, T a) {
  return -flushed(a, mode.flush);
}
template <class T>
T absolute(const Mode& mode, T a) {
  return std::fabs(flushed(a, mode.flush));
}
template <class T>
T copy_sign(T sign, T magnitude) {
  return std::copysign(magnitude, sign);
}

// The approximate instructions are as coarse as PTX defines them, and otherwise nearly exact.
float power_of_two(float a) { return std::exp2(double{a}); }
float logarithm(float a) { return std::log2(double{a}); }
float hyperbolic_tangent(float a) { return std::tanh(double{a}); }

float quick_divide(float a, float b) {
  return std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
}

/// The error is absolute, and grows with the angle.
template <bool Cosine>
float quick_sine(float a) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const double angle = kTurn * static_cast<float>(a / kTurn);
  return std::round((Cosine ? std::cos(angle) : std::sin(angle)) * 0x1p22) * 0x1p-22;
}

/// Reads and writes only the upper half of a double.
template <auto Function>
double on_upper_half(double a) {
  const auto upper = [](double x) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> 32 << 32);
  };
  return std::isnan(a) ? a + a : upper(Function(upper(a)));
}

template <auto Function, class T, class... Inputs>
T with_mode(const Mode& mode, Inputs... inputs) {
  if (mode.rounding == Rounding::nearest) {
    return finished(mode, Function(flushed(inputs, mode.flush)...));
  }
  return finished(mode, rounded(mode.rounding, Function, flushed(inputs, mode.flush)...));
}

/// On both halves of 64-bit registers.
template <auto Function, class... Pairs>
uint64_t on_pairs(const Mode& mode, Pairs... pairs) {
  const auto half = [&](int shift) -> uint64_t {
    return std::bit_cast<std::uint32_t>(
        Function(mode, std::bit_cast<float>(static_cast<std::uint32_t>(pairs >> shift))...));
  };
  return half(32) << 32 | half(0);
}

/// A `choice` of 1 means that a NaN wins.
template <bool Greatest, class T>
T extreme(const Mode& mode, T a, T b) {
  a = flushed(a, mode.flush);
  b = flushed(b, mode.flush);
  if (std::isnan(a) || std::isnan(b)) {
    return finished(mode, mode.choice == 1 ? a + b : std::isnan(a) ? b : a);
  }
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == Greatest ? b : a;
}

template <bool Greatest>
float extreme_of_three(const Mode& mode, float a, float b, float c) {
  return extreme<Greatest>(mode, extreme<Greatest>(mode, a, b), c);
}

/// The `choice` has a bit for each outcome that makes it true: less, equal, greater, unordered.
template <class T>
bool compare(const Mode& mode, T a, T b) {
  a = flushed(a, mode.flush);
  b = flushed(b, mode.flush);
  return (mode.choice & (a < b ? 1 : a == b ? 2 : a > b ? 4 : 8)) != 0;
}

template <auto Function, class T>
void unary(Statement& s) {
  s.compute<with_mode<Function, T, T>>();
}

template <auto Function, class T>
void binary(Statement& s) {
  s.compute<with_mode<Function, T, T, T>>();
}

Type take_float_type(Statement& s) {
  const Type type = s.take_type("f");
  s.mode().flush = type.bits == 32 && s.take("ftz");
  return type;
}

void take_rounding(Statement& s, bool required) {
  const auto names = {std::string_view("rn"), {"rz"}, {"rm"}, {"rp"}};
  s.mode().rounding =
      static_cast<Rounding>(std::max(0, required ? s.take_one(names) : s.take_any(names)));
}

void decode_pairs(Statement& s) {
  using Pair = uint64_t;
  s.require_capability(100);
  s.mode().flush = s.take("ftz");
  if (s.opcode() == "add") {
    s.compute<on_pairs<with_mode<add<float>, float, float, float>, Pair, Pair>>();
  } else if (s.opcode() == "sub") {
    s.compute<on_pairs<with_mode<subtract<float>, float, float, float>, Pair, Pair>>();
  } else if (s.opcode() == "mul") {
    s.compute<on_pairs<with_mode<multiply<float>, float, float, float>, Pair, Pair>>();
  } else {
    s.compute<on_pairs<with_mode<fuse<float>, float, float, float, float>, Pair, Pair, Pair>>();
  }
}

void decode_arithmetic(Statement& s) {
  take_rounding(s, s.opcode() == "fma");
  if (s.take("f32x2")) return decode_pairs(s);
  const Type type = take_float_type(s);
  s.mode().saturate = type.bits == 32 && s.take("sat");
  with_float(type, [&]<class T>(T) {
    if (s.opcode() == "add") return binary<add<T>, T>(s);
    if (s.opcode() == "sub") return binary<subtract<T>, T>(s);
    if (s.opcode() == "mul") return binary<multiply<T>, T>(s);
    s.compute<with_mode<fuse<T>, T, T, T, T>>();
  });
}

void decode_division(Statement& s) {
  const Type type = take_float_type(s);
  if (type.bits == 32 && s.take("approx")) return binary<quick_divide, float>(s);
  if (type.bits != 32 || !s.take("full")) take_rounding(s, true);
  with_float(type, [&]<class T>(T) { binary<divide<T>, T>(s); });
}

void decode_root_or_reciprocal(Statement& s) {
  const Type type = take_float_type(s);
  const bool approximate = s.take("approx");
  if (approximate && type.bits == 64 && s.opcode() != "sqrt" && s.take("ftz")) {
    s.mode().flush = true;
    if (s.opcode() == "rcp") return unary<on_upper_half<reciprocal<double>>, double>(s);
    return unary<on_upper_half<reciprocal_root<double>>, double>(s);
  }
  if (s.opcode() == "rsqrt" ? !approximate : approximate && type.bits == 64) {
    s.reject("PTX has no such form");
  }
  if (!approximate) take_rounding(s, true);
  with_float(type, [&]<class T>(T) {
    if (s.opcode() == "rcp") return unary<reciprocal<T>, T>(s);
    s.opcode() == "sqrt" ? unary<root<T>, T>(s) : unary<reciprocal_root<T>, T>(s);
  });
}

template <auto Function>
void decode_approximation(Statement& s) {
  s.take_one({"approx"});
  s.take_one({"f32"});
  s.mode().flush = s.take("ftz");
  unary<Function, float>(s);
}

template <bool Greatest>
void decode_extreme(Statement& s) {
  const Type type = take_float_type(s);
  if (type.bits == 32 && s.take("NaN")) {
    s.require_capability(80);
    s.mode().choice = 1;
  }
  if (type.bits == 32 && s.operands_left() == 4) {
    s.require_capability(100);
    return s.compute<extreme_of_three<Greatest>>();
  }
  with_float(type, [&]<class T>(T) { s.compute<extreme<Greatest, T>>(); });
}

void decode_sign(Statement& s) {
  with_float(take_float_type(s), [&]<class T>(T) {
    s.opcode() == "neg" ? s.compute<negate<T>>() : s.compute<absolute<T>>();
  });
}

void decode_comparison(Statement& s) {
  s.mode().choice = 1 + s.take_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                    "leu", "gtu", "neu", "geu"});
  with_float(take_float_type(s), [&]<class T>(T) { s.compute<compare<T>>(); });
}

}  // namespace

void add_float_instructions(Decoders& decoders) {
  for (const char* name : {"add", "sub", "mul", "fma"}) decoders[name] = decode_arithmetic;
  for (const char* name : {"rcp", "sqrt", "rsqrt"}) decoders[name] = decode_root_or_reciprocal;
  for (const char* name : {"neg", "abs"}) decoders[name] = decode_sign;
  decoders["div"] = decode_division;
  decoders["min"] = decode_extreme<false>;
  decoders["max"] = decode_extreme<true>;
  decoders["setp"] = decode_comparison;
  decoders["ex2"] = decode_approximation<power_of_two>;
  decoders["lg2"] = decode_approximation<logarithm>;
  decoders["tanh"] = decode_approximation<hyperbolic_tangent>;
  decoders["sin"] = decode_approximation<quick_sine<false>>;
  decoders["cos"] = decode_approximation<quick_sine<true>>;
  decoders["copysign"] = [](Statement& s) {
    with_float(s.take_type("f"), [&]<class T>(T) { s.compute<copy_sign<T>>(); });
  };
}

}  // namespace standin::ptx
