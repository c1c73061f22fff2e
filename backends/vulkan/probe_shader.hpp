// The probe's shader. It is put together here, since the runtime has no compiler.
#pragma once

#include <cstdint>

#include "image/vulkan_image.hpp"

namespace kiln::vulkan {

/// The shader replaces these with fma(a, b, c), a / b and sqrt(a).
template <class Float>
struct ProbeOperands {
  Float a;
  Float b;
  Float c;
};

/// What one invocation works on.
struct ProbeSample {
  ProbeOperands<double> wide;
  ProbeOperands<float> single;
  std::uint32_t steps;  ///< How often it applies probe_step() to `state`.
  std::uint32_t state;
};

inline constexpr std::uint32_t kProbeMultiplier = 1664525;

/// No compiler can replace a loop of these by a formula, and no state repeats within 2^32 steps.
constexpr std::uint32_t probe_step(std::uint32_t state) { return (state * kProbeMultiplier) + 1; }

inline constexpr const char* kProbeEntryPoint = "probe";
inline constexpr std::uint32_t kProbeBlockThreads = 64;

/// Its parameter is the address of the samples. Without `float64` it leaves `wide` alone.
VulkanShader make_probe_shader(bool float64);

}  // namespace kiln::vulkan
