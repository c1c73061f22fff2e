// Types that the host and the kernels share.
#pragma once

#include <cstdint>
#include <kiln/kernel.hpp>

namespace sample {

enum class Material : std::uint8_t { water, sand, snow };

/// It has padding inside and at its end.
struct Particle {
  kiln::Vec<float, 3> position;
  Material material;
  double mass;
  std::int16_t neighbours[3];
  bool alive;
};

struct Summary {
  std::int8_t sign;
  double total;
  kiln::Vec<int, 2> ends;
};

/// Room for a kernel's answers of several shapes.
template <class T, int N>
struct Algebra {
  kiln::Mat<T, N> product;
  kiln::Mat<T, N> inverse;
  kiln::Vec<T, N> image;
  T determinant;
};

struct Draws {
  std::uint32_t word;
  std::uint32_t die;
  std::uint64_t wide;
  float single;
  double precise;
  double normal;
};

}  // namespace sample
