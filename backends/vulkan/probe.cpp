#include "backends/vulkan/probe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "backends/vulkan/probe_shader.hpp"
#include "backends/vulkan/stream.hpp"

namespace kiln::vulkan {
namespace {

using Samples = std::vector<ProbeSample>;

constexpr std::uint32_t kSamples = 4096;
constexpr std::uint32_t kKnownLoopCap = 65535;
constexpr std::uint32_t kLongLoopSteps = 2 * (kKnownLoopCap + 1);

// Operands and results are all normal numbers, since some devices flush the others.
template <class Float>
ProbeOperands<Float> draw(std::mt19937_64& random, std::uint32_t sample) {
  using Limits = std::numeric_limits<Float>;
  const auto near = [&](int exponent) {
    const std::uint64_t fraction = random() >> (65 - Limits::digits);
    return std::ldexp(1 + (static_cast<Float>(fraction) * Limits::epsilon()), exponent);
  };
  // A division by way of the reciprocal goes wrong for the largest divisors.
  if (sample % 16 == 0) return {near(Limits::max_exponent - 2), near(Limits::max_exponent - 1), 0};
  const Float a = near(static_cast<int>(sample % 41) - 20);
  const Float b = near(static_cast<int>(sample % 37) - 18);
  return {a, b, -(a * b)};  // Only a fused multiply-add finds the product's rounding error.
}

// The last sample, whose quotient is zero only where subnormals are flushed.
template <class Float>
ProbeOperands<Float> subnormal() {
  return {std::numeric_limits<Float>::min() / 2, 2, 0};
}

Samples draw_samples() {
  std::mt19937_64 random;
  Samples samples;
  for (std::uint32_t sample = 0; sample < kSamples; ++sample) {
    samples.push_back({draw<double>(random, sample), draw<float>(random, sample)});
  }
  samples.front().steps = kLongLoopSteps;
  samples.back() = {subnormal<double>(), subnormal<float>()};
  return samples;
}

Samples run(Context& context, Samples samples) {
  const std::size_t bytes = samples.size() * sizeof(ProbeSample);
  const std::unique_ptr<Allocation> memory = Allocation::make(context, bytes, Purpose::staging);
  std::memcpy(memory->host(), samples.data(), bytes);
  const CacheFolder no_cache({.enabled = false});
  Shader shader(context, no_cache,
                make_probe_shader(context.chip().has(device_abi::kVulkanFloat64)), kProbeEntryPoint,
                /*fast_math=*/false);
  const auto parameter = std::bit_cast<std::array<std::uint32_t, 2>>(memory->address());
  Stream stream(context);
  stream.commands().dispatch(shader.invoke({kProbeBlockThreads}, parameter),
                             {kSamples / kProbeBlockThreads}, kSamples);
  stream.wait(stream.mark(), std::nullopt);
  std::memcpy(samples.data(), memory->host(), bytes);
  return samples;
}

bool has_long_loops(const Chip& chip, std::uint32_t final_state) {
  std::uint32_t steps = 0;
  for (std::uint32_t state = 0; state != final_state && steps <= kLongLoopSteps; ++steps) {
    state = probe_step(state);
  }
  if (steps != kLongLoopSteps && steps != kKnownLoopCap) {
    fail(ErrorCode::device_unavailable, "its driver ({}) ran a loop of {} iterations wrongly",
         chip.info.driver, kLongLoopSteps);
  }
  return steps == kLongLoopSteps;
}

template <class Float>
void judge(const Samples& before, const Samples& after, ProbeOperands<Float> ProbeSample::* width,
           const device_abi::VulkanFloatFeatures& names, std::vector<std::string>& features) {
  bool fused = true;
  bool exact = true;
  for (std::uint32_t sample = 0; sample + 1 < kSamples; ++sample) {
    const ProbeOperands<Float>& in = before[sample].*width;
    const ProbeOperands<Float>& out = after[sample].*width;
    fused = fused && (in.c == 0 || out.a == std::fma(in.a, in.b, in.c));
    exact = exact && out.b == in.a / in.b && out.c == std::sqrt(in.a);
  }
  if (fused) features.emplace_back(names.fma);
  if (exact) features.emplace_back(names.exact_div_sqrt);
  if ((after.back().*width).b == 0) features.emplace_back(names.flushes_subnormals);
}

}  // namespace

std::vector<std::string> probe(Context& context) {
  const Chip& chip = context.chip();
  const Samples before = draw_samples();
  const Samples after = run(context, before);
  std::vector<std::string> features;
  if (has_long_loops(chip, after.front().state))
    features.emplace_back(device_abi::kVulkanLongLoops);
  judge(before, after, &ProbeSample::single, device_abi::kVulkanSingle, features);
  if (chip.has(device_abi::kVulkanFloat64)) {
    judge(before, after, &ProbeSample::wide, device_abi::kVulkanDouble, features);
  }
  return features;
}

}  // namespace kiln::vulkan
