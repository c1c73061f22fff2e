// The sizes, inputs and check values of scan, sort and matmul, for Kiln and its peers alike.
#pragma once

#include <cstdint>
#include <vector>

#include "benchmarks/problem.hpp"

namespace kiln::bench {

inline constexpr Size kScanFull{1 << 24, 21};
inline constexpr Size kSortFull{1 << 24, 5};
inline constexpr Size kMatmulFull{1024, 5};
inline constexpr int kMatmulTile = 16;

/// Numbers below 256, whose exclusive scan is timed.
inline std::vector<std::uint32_t> scan_input(int n) {
  std::vector<std::uint32_t> values(n);
  for (int i = 0; i < n; ++i) values[i] = static_cast<std::uint32_t>(uniform(i, 21) * 256);
  return values;
}

/// All 32 bits are random. A key's value is its first position.
inline std::vector<std::uint32_t> sort_keys(int n) {
  const auto half = [](int i, int salt) {
    return static_cast<std::uint32_t>(uniform(i, salt) * 65536);
  };
  std::vector<std::uint32_t> keys(n);
  for (int i = 0; i < n; ++i) keys[i] = (half(i, 22) << 16U) | half(i, 23);
  return keys;
}

inline std::vector<std::uint32_t> sort_values(int n) {
  std::vector<std::uint32_t> values(n);
  for (int i = 0; i < n; ++i) values[i] = i;
  return values;
}

/// The left factor has salt 24, and the right one 25.
inline std::vector<float> matmul_factor(int side, std::uint32_t salt) {
  std::vector<float> values(static_cast<std::size_t>(side) * side);
  for (std::uint32_t i = 0; i < values.size(); ++i) values[i] = uniform(i, salt) - 0.5f;
  return values;
}

/// A number in [1, 2) that a wrong or misplaced element moves anywhere.
inline double order_check(const std::vector<std::uint32_t>& values) {
  std::uint32_t hash = 0;
  for (const std::uint32_t value : values) hash = (hash ^ (hash >> 15U) ^ value) * 0x9E3779B1u;
  return 1 + (hash / 4294967296.0);
}

inline double sort_check(const std::vector<std::uint32_t>& keys,
                         const std::vector<std::uint32_t>& values) {
  return order_check(keys) + order_check(values);
}

inline double matmul_check(const std::vector<float>& product) {
  double sum = 0;
  for (const double x : product) sum += x * x;
  return sum / static_cast<double>(product.size());
}

}  // namespace kiln::bench
