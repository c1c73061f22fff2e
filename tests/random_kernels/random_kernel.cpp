#include "tests/random_kernels/random_kernel.hpp"

#include <cstdlib>

#include "tests/random_kernels/numbers.hpp"
#include "tests/random_kernels/text.hpp"

namespace kiln::random_kernels {
namespace {

constexpr const char* kPrelude = R"(#include <kiln/kernel.hpp>
#pragma clang diagnostic ignored "-Weverything"
using namespace kiln;

// Keeps later arithmetic far from overflow and from subnormal numbers.
template <class F>
F tame(F x) { return (fabs(x) > F(0x1p-8)) & (fabs(x) < F(0x1p12)) ? x : F(1.25); }

// The bits of a NaN are unspecified.
inline uint32_t fold(uint64_t x) { return uint32_t(x) + 7 * uint32_t(x >> 32); }
inline uint32_t fold(int64_t x) { return fold(uint64_t(x)); }
inline uint32_t fold(float x) { return x == x ? __builtin_bit_cast(uint32_t, x) : 1; }
inline uint32_t fold(double x) { return x == x ? fold(__builtin_bit_cast(uint64_t, x)) : 1; }

// Kiln checks every division, and the host's compiler does not.
template <class T>
T checked_quotient(T a, T b) {
#ifndef __KILN_DEVICE__
  KILN_ASSERT(b != 0, "integer division by zero");
#endif
  return T(a / b);
}
)";

}  // namespace

Shape Buffer::strides() const {
  if (shape.rank() == 2) return {shape[1] * std::abs(step), step};
  return shape.rank() == 1 ? Shape{step} : Shape{};
}

std::int64_t Buffer::offset(std::int64_t row, std::int64_t column) const {
  if (shape.rank() == 0) return 0;
  const std::int64_t row_length = shape[shape.rank() - 1] * std::abs(step);
  return row * row_length + (step < 0 ? row_length - 1 : 0) + column * step;
}

std::string module_source(std::span<const RandomKernel> kernels) {
  std::string source = kPrelude;
  for (const RandomKernel& kernel : kernels) source += "\n" + kernel.source;
  return source;
}

std::string describe_launch(const RandomKernel& kernel) {
  std::string text = fill("// From $0 to $1, with bounds checks $2.\n",
                          {kernel.range.begin().to_string(), kernel.range.end().to_string(),
                           has_bounds_checks(kernel.seed) ? "on" : "off"});
  for (const Parameter& parameter : kernel.parameters) {
    const Buffer& buffer = kernel.buffers[parameter.buffer];
    text += parameter.by_value
                ? fill("// $0 = $1\n", {parameter.name, to_text(buffer.type, buffer.bytes.data())})
                : fill("// $0: tensor $1, of shape $2 and strides $3\n",
                       {parameter.name, parameter.buffer, buffer.shape.to_string(),
                        buffer.strides().to_string()});
  }
  return text;
}

}  // namespace kiln::random_kernels
