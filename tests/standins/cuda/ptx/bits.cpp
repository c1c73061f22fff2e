// Logic, shifts and bit fields.
#include <algorithm>
#include <bit>

#include "tests/standins/cuda/ptx/statement.hpp"

namespace standin::ptx {
namespace {

using std::uint32_t;
using std::uint64_t;

template <class T>
constexpr uint32_t kBits = 8 * sizeof(T);

template <class T>
T both(T a, T b) {
  return a & b;
}
template <class T>
T either(T a, T b) {
  return a | b;
}
template <class T>
T differ(T a, T b) {
  return a ^ b;
}
template <class T>
T invert(T a) {
  return a ^ static_cast<T>(~uint64_t{0});
}
template <class T>
uint32_t count_ones(T a) {
  return std::popcount(a);
}
template <class T>
uint32_t leading_zeros(T a) {
  return std::countl_zero(a);
}

template <class T>
T shift_left(T a, uint32_t count) {
  return count >= kBits<T> ? 0 : uint64_t{a} << count;
}

template <class T>
T shift_right(T a, uint32_t count) {
  if (count >= kBits<T> && std::is_unsigned_v<T>) return 0;
  return a >> std::min(count, kBits<T> - 1);
}

template <class T>
T reverse(T a) {
  T result = 0;
  for (uint32_t bit = 0; bit < kBits<T>; ++bit) result = (result << 1) | ((a >> bit) & 1);
  return result;
}

template <bool Left>
uint32_t funnel_shift(const Mode& mode, uint32_t low, uint32_t high, uint32_t count) {
  count = mode.saturate ? std::min(count, 32U) : count % 32;
  const uint64_t joined = uint64_t{high} << 32 | low;
  return Left ? joined << count >> 32 : joined >> count;
}

template <class T>
T extract_field(T a, uint32_t start, uint32_t length) {
  start &= 0xff;
  length &= 0xff;
  if (length == 0) return 0;
  const T shifted = shift_right(a, start);
  if (length >= kBits<T>) return shifted;
  return extend(shifted, {std::is_signed_v<T> ? 's' : 'u', static_cast<std::uint8_t>(length)});
}

template <class T>
T insert_field(T field, T into, uint32_t start, uint32_t length) {
  const T mask = shift_left<T>(shift_left<T>(1, length & 0xff) - 1, start & 0xff);
  return (into & ~mask) | (shift_left(field, start & 0xff) & mask);
}

uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selectors) {
  const uint64_t joined = uint64_t{high} << 32 | low;
  uint32_t result = 0;
  for (int place = 0; place < 4; ++place, selectors >>= 4) {
    uint32_t byte = (joined >> (8 * (selectors & 7))) & 0xff;
    if ((selectors & 8) != 0) byte = byte >= 0x80 ? 0xff : 0;
    result |= byte << (8 * place);
  }
  return result;
}

void decode_logic(Statement& s) {
  const auto decode = [&]<class T>(T) {
    if (s.opcode() == "and") return s.compute<both<T>>();
    if (s.opcode() == "or") return s.compute<either<T>>();
    s.opcode() == "xor" ? s.compute<differ<T>>() : s.compute<invert<T>>();
  };
  const Type type = s.take_type("bp");
  type.kind == 'p' ? decode(false) : with_unsigned(type, decode);
}

void decode_word_function(Statement& s) {
  with_unsigned(s.take_type("b", 32), [&]<class T>(T) {
    if (s.opcode() == "popc") return s.compute<count_ones<T>>();
    if (s.opcode() == "clz") return s.compute<leading_zeros<T>>();
    s.opcode() == "brev" ? s.compute<reverse<T>>() : s.compute<insert_field<T>>();
  });
}

}  // namespace

void add_bit_instructions(Decoders& decoders) {
  for (const char* name : {"and", "or", "xor", "not"}) decoders[name] = decode_logic;
  for (const char* name : {"popc", "clz", "brev", "bfi"}) decoders[name] = decode_word_function;
  decoders["shl"] = [](Statement& s) {
    with_unsigned(s.take_type("b"), [&]<class T>(T) { s.compute<shift_left<T>>(); });
  };
  decoders["shr"] = [](Statement& s) {
    with_integer(s.take_type("bus"), [&]<class T>(T) { s.compute<shift_right<T>>(); });
  };
  decoders["bfe"] = [](Statement& s) {
    with_integer(s.take_type("us", 32), [&]<class T>(T) { s.compute<extract_field<T>>(); });
  };
  decoders["shf"] = [](Statement& s) {
    s.take_one({"b32"});
    s.mode().saturate = s.take_one({"wrap", "clamp"}) == 1;
    s.take_one({"l", "r"}) == 0 ? s.compute<funnel_shift<true>>()
                                : s.compute<funnel_shift<false>>();
  };
  decoders["prmt"] = [](Statement& s) {
    s.take_one({"b32"});
    s.compute<permute_bytes>();
  };
}

}  // namespace standin::ptx
