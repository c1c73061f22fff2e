// Structs that the tests and their kernels share.
#pragma once

#include <cstdint>
#include <kiln/kernel.hpp>

enum class Phase : std::uint8_t { solid, fluid };

struct Particle {
  kiln::Vec<float, 3> position;
  kiln::Mat<float, 2, 2> strain;
  struct {
    std::int64_t id;
    char tag[3];
  } origin;
  Phase phase;
  bool alive;
};

struct Pair {
  std::int32_t count;
  float weight;
};
