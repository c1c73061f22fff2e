// The arguments of the entries in fixture.cpp, which stand in for compiled kernels.
#pragma once

#include <cstdint>
#include <functional>
#include <kiln/kernel/abi.hpp>

namespace kiln::cpu {

/// Runs items [first, last), and returns their sum where the entry reduces.
using Body = std::function<float(std::int64_t first, std::int64_t last)>;

struct FixtureArguments {
  device_abi::LaunchHeader header{};
  const Body* body = nullptr;
  std::uint64_t* cells = nullptr;
  std::uint64_t value = 0;
  float* total = nullptr;
};

/// Their positions in the image. `mix` sets each cell to cell * 3 + value; the rest call the body.
enum class FixtureEntry : std::uint8_t { cheap, looping, cheap_sum, looping_sum, mix };

}  // namespace kiln::cpu
