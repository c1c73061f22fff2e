#include "tests/random_kernels/numbers.hpp"

#include <cmath>
#include <limits>
#include <sstream>

#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

Bytes bytes_of(const void* value, std::size_t size) {
  const auto* first = static_cast<const std::byte*>(value);
  return {first, first + size};
}

template <class F>
F random_float(Dice& dice, Floats floats) {
  using Limits = std::numeric_limits<F>;
  if (floats == Floats::any && dice.percent(4)) {
    return dice.pick({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), Limits::max(),
                      Limits::denorm_min(), -Limits::min(), -F{0}});
  }
  if (dice.percent(30)) return static_cast<F>(dice.between(-12, 12)) / 2;
  const double fraction = 1 + static_cast<double>(dice.bits() >> 12U) * 0x1p-52;
  const auto size = static_cast<F>(std::ldexp(fraction, dice.between(-3, 3)));
  return dice.percent(40) ? -size : size;
}

std::uint64_t random_integer(Dice& dice, DataType type) {
  if (dice.percent(45)) return dice.between(-4, 20);
  if (dice.percent(75)) return dice.bits();
  const int bit = dice.pick({7, 8, 15, 16, 31, 32, 63}) % (8 * type.size);
  return (std::uint64_t{1} << bit) - dice.below(2);
}

}  // namespace

std::string spelling(DataType type) {
  if (is_float(type)) return type == kFloat ? "float" : "double";
  return fill("$0int$1_t", {is_signed(type) ? "" : "u", 8 * type.size});
}

std::string to_text(DataType type, const std::byte* bytes) {
  std::ostringstream text;
  visit(type, bytes, [&](auto number) { text << std::hexfloat << number; });
  return text.str();
}

Bytes whole_number(DataType type, std::int64_t value) {
  const auto single = static_cast<float>(value);
  const auto twice = static_cast<double>(value);
  if (type == kFloat) return bytes_of(&single, type.size);
  return type == kDouble ? bytes_of(&twice, type.size) : bytes_of(&value, type.size);
}

Bytes random_number(Dice& dice, DataType type, Floats floats) {
  if (type == kFloat) {
    const auto number = random_float<float>(dice, floats);
    return bytes_of(&number, type.size);
  }
  if (type == kDouble) {
    const auto number = random_float<double>(dice, floats);
    return bytes_of(&number, type.size);
  }
  return whole_number(type, static_cast<std::int64_t>(random_integer(dice, type)));
}

}  // namespace kiln::random_kernels
