// Integer arithmetic and comparison.
#include <algorithm>
#include <limits>

#include "tests/standins/cuda/ptx/statement.hpp"

namespace standin::ptx {
namespace {

using std::uint64_t;
__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// The type with twice the bits, for types of 16 and 32 bits.
template <class T>
using Wide = std::conditional_t<sizeof(T) == 2, std::uint32_t, uint64_t>;

/// Arithmetic on this wraps, and keeps the sign of the narrower type.
template <class T>
uint64_t bits(T value) {
  return static_cast<uint64_t>(value);
}

template <class T>
T add(T a, T b) {
  return bits(a) + bits(b);
}
template <class T>
T subtract(T a, T b) {
  return bits(a) - bits(b);
}
template <class T>
T negate(T a) {
  return -bits(a);
}
template <class T>
T absolute(T a) {
  return std::cmp_less(a, 0) ? negate(a) : a;
}
template <class T>
T minimum(T a, T b) {
  return std::min(a, b);
}
template <class T>
T maximum(T a, T b) {
  return std::max(a, b);
}
template <class T>
T low_product(T a, T b) {
  return bits(a) * bits(b);
}
template <class T>
Wide<T> wide_product(T a, T b) {
  return bits(a) * bits(b);
}

template <class T>
T high_product(T a, T b) {
  using Full = std::conditional_t<std::is_signed_v<T>, Int128, Uint128>;
  return static_cast<T>(Full{a} * b >> (8 * sizeof(T)));
}

template <auto Multiply, class T, class Result = T>
Result multiply_add(T a, T b, Result c) {
  return add<Result>(Multiply(a, b), c);
}

// PTX leaves a division by zero unspecified.
template <class T>
T divide(T a, T b) {
  if (b == 0) return static_cast<T>(kPoisonWord);
  return std::cmp_equal(b, -1) ? negate(a) : a / b;
}

template <class T>
T remainder(T a, T b) {
  if (b == 0) return static_cast<T>(kPoisonWord);
  return std::cmp_equal(b, -1) ? 0 : a % b;
}

/// Bits of a comparison's `choice`: the outcomes for which it holds.
constexpr std::uint8_t kLess = 1;
constexpr std::uint8_t kEqual = 2;
constexpr std::uint8_t kGreater = 4;

template <class T>
bool compare(const Mode& mode, T a, T b) {
  return (mode.choice & (a < b ? kLess : a == b ? kEqual : kGreater)) != 0;
}

// The parts of a `choice` of the instructions that use the carry flag.
constexpr std::uint8_t kCarryIn = 1;
constexpr std::uint8_t kCarryOut = 2;
constexpr std::uint8_t kSubtracts = 4;
constexpr std::uint8_t kHighHalf = 8;

template <class T>
const Instruction* with_carry(Thread& thread, const Instruction& self) {
  const std::uint8_t choice = self.mode.choice;
  T a = thread.get<T>(self.operands[1]);
  T b = thread.get<T>(self.operands[2]);
  if (self.operand_count == 4) {
    a = (choice & kHighHalf) != 0 ? high_product(a, b) : low_product(a, b);
    b = thread.get<T>(self.operands[3]);
  }
  const Uint128 term = Uint128{b} + ((choice & kCarryIn) != 0 && thread.carry ? 1 : 0);
  const Uint128 total = (choice & kSubtracts) != 0 ? a - term : a + term;
  if ((choice & kCarryOut) != 0) thread.carry = total >> (8 * sizeof(T)) != 0;
  thread.set(self.operands[0], static_cast<T>(total));
  return &self + 1;
}

/// Decodes the instruction if it reads or writes the carry flag.
bool decode_carry(Statement& s) {
  const bool carry_in = s.opcode().ends_with('c');
  const bool carry_out = s.take("cc");
  if (!carry_in && !carry_out) return false;
  const bool multiplies = s.opcode().starts_with("mad");
  const bool high = multiplies && s.take_one({"lo", "hi"}) == 1;
  const Type type = s.take_type(high ? "u" : "us", 32);
  s.mode().choice = (carry_in ? kCarryIn : 0) | (carry_out ? kCarryOut : 0) |
                    (s.opcode().starts_with("sub") ? kSubtracts : 0) | (high ? kHighHalf : 0);
  s.destination(type);
  for (int left = multiplies ? 3 : 2; left > 0; --left) s.source(type);
  s.run(type.bits == 32 ? with_carry<std::uint32_t> : with_carry<uint64_t>);
  return true;
}

void decode_sum(Statement& s) {
  if (decode_carry(s)) return;
  with_unsigned(s.take_type("us"), [&]<class T>(T) {
    s.opcode() == "add" ? s.compute<add<T>>() : s.compute<subtract<T>>();
  });
}

void decode_product(Statement& s) {
  const bool adds = s.opcode() != "mul";
  if (adds && decode_carry(s)) return;
  const int part = s.take_one({"lo", "hi", "wide"});
  with_integer(s.take_type("us"), [&]<class T>(T) {
    using U = std::make_unsigned_t<T>;
    if (part == 0) {
      adds ? s.compute<multiply_add<low_product<U>, U>>() : s.compute<low_product<U>>();
    } else if (part == 1) {
      adds ? s.compute<multiply_add<high_product<T>, T>>() : s.compute<high_product<T>>();
    } else if constexpr (sizeof(T) < 8) {
      adds ? s.compute<multiply_add<wide_product<T>, T, Wide<T>>>() : s.compute<wide_product<T>>();
    } else {
      s.reject("no type is wider");
    }
  });
}

void decode_binary(Statement& s) {
  with_integer(s.take_type("us"), [&]<class T>(T) {
    if (s.opcode() == "div") return s.compute<divide<T>>();
    if (s.opcode() == "rem") return s.compute<remainder<T>>();
    s.opcode() == "min" ? s.compute<minimum<T>>() : s.compute<maximum<T>>();
  });
}

void decode_unary(Statement& s) {
  with_unsigned(s.take_type("s"), [&]<class T>(T) {
    s.opcode() == "neg" ? s.compute<negate<T>>() : s.compute<absolute<std::make_signed_t<T>>>();
  });
}

void decode_comparison(Statement& s) {
  const Type type = s.take_type("bus");
  const int outcomes = 1 + s.take_one({"lt", "eq", "le", "gt", "ne", "ge"});
  if (type.kind == 'b' && outcomes != kEqual && outcomes != (kLess | kGreater)) {
    s.reject("plain bits have no order");
  }
  s.mode().choice = outcomes;
  with_integer(type, [&]<class T>(T) { s.compute<compare<T>>(); });
}

}  // namespace

void add_integer_instructions(Decoders& decoders) {
  for (const char* name : {"add", "addc", "sub", "subc"}) decoders[name] = decode_sum;
  for (const char* name : {"mul", "mad", "madc"}) decoders[name] = decode_product;
  for (const char* name : {"div", "rem", "min", "max"}) decoders[name] = decode_binary;
  for (const char* name : {"neg", "abs"}) decoders[name] = decode_unary;
  decoders["setp"] = decode_comparison;
}

}  // namespace standin::ptx
