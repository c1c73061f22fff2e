#include "ring.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace mpm3d {
namespace {

constexpr float kParticlesPerCell = 8;
/// The most of a cell that sound may cross in one step.
constexpr float kCourantNumber = 0.4f;
constexpr double kPi = std::numbers::pi;
constexpr double kVolume = 2 * kPi * kPi * kRingRadius * kTubeRadius * kTubeRadius;
/// The level of the layout whose entries are blocks of nodes.
constexpr int kBlockLevel = 1;

/// 1024 nodes along each axis. Two pointer levels keep the table at the root small.
kiln::Layout grid_layout() {
  return kiln::Layout(3)
      .pointer(16)
      .pointer(16)
      .dense(Ring::kBlockNodes)
      .at({-512, -512, -kBorder});
}

/// Spreads particles evenly, by keeping the points of a low-discrepancy sequence that fall inside.
std::vector<Particle> fill_ring(std::size_t count) {
  const kiln::Vec<double, 3> stride(0.8191725133961645, 0.6710436067037893, 0.5497004779019703);
  const float reach = kRingRadius + kTubeRadius;
  // The ring leans a little, so that it tumbles when it lands.
  const float lean = 0.04f;
  const Mat3 turn{
      {1, 0, 0}, {0, std::cos(lean), -std::sin(lean)}, {0, std::sin(lean), std::cos(lean)}};

  std::vector<Particle> particles;
  for (int i = 0; particles.size() < count; ++i) {
    const Vec3 share = (stride * i - floor(stride * i)).cast<float>();
    const Vec3 point = (2 * share - 1) * Vec3(reach, kTubeRadius, reach);
    if (std::hypot(std::hypot(point[0], point[2]) - kRingRadius, point[1]) > kTubeRadius) continue;
    particles.push_back({kStart + turn * point, kThrow, Mat3::zero(), Mat3::identity()});
  }
  // In order round the ring, so that CPU threads seldom add to the same nodes.
  std::ranges::sort(particles, {}, [](const Particle& p) {
    return std::atan2(p.position[2] - kStart[2], p.position[0] - kStart[0]);
  });
  return particles;
}

}  // namespace

Ring::Ring(const kiln::Executor& executor, const std::string& kernel_path, int particle_count)
    : executor_(executor), kernels_(executor.compile_file(kernel_path)) {
  const auto mass = static_cast<float>(kVolume / particle_count);
  const float cell = std::cbrt(kParticlesPerCell * mass);
  const float frame_time = 1.0f / kFramesPerSecond;
  const float sound_speed = std::sqrt(kLambda + 2 * kMu);
  steps_per_frame_ = static_cast<int>(std::ceil(frame_time * sound_speed / kCourantNumber / cell));
  resolution_ = {cell, frame_time / static_cast<float>(steps_per_frame_), mass};

  particles_ = executor.upload(fill_ring(particle_count));
  grid_ = executor.field<Node>(grid_layout());

  // Each replay runs update_grid over the nodes that its own scatter has activated.
  step_ = executor.record([&] {
    grid_.deactivate_all();
    kernels_.kernel("scatter").launch(particles_.shape(), particles_, grid_, resolution_);
    kernels_.kernel("update_grid").launch(grid_.active(), grid_, resolution_);
    kernels_.kernel("gather").launch(particles_.shape(), particles_, grid_, resolution_);
  });
}

Measurement Ring::measure() const {
  const kiln::Tensor mass = executor_.zeros<double>({});
  const kiln::Tensor energy = executor_.zeros<double>({});
  const kiln::Tensor positions = executor_.zeros<kiln::Vec<double, 3>>({});
  const kiln::Tensor lowest = executor_.empty<float>({});
  lowest.fill(std::numeric_limits<float>::max());
  kernels_.kernel("weigh").launch(grid_.active(), grid_, mass);
  kernels_.kernel("measure").launch(particles_.shape(), particles_, resolution_, energy, positions,
                                    lowest);
  return {mass.item<double>() / kVolume, energy.item<double>(),
          positions.item<kiln::Vec<double, 3>>() / particles_.shape()[0], lowest.item<float>()};
}

std::vector<Vec3> Ring::active_blocks() const {
  const auto count = static_cast<std::int64_t>(grid_.counts()[kBlockLevel].active);
  const kiln::Tensor corners = executor_.empty<Vec3>({count});
  kernels_.kernel("list_blocks")
      .launch(grid_.active(kBlockLevel), corners, executor_.zeros<int>({}), resolution_);
  return corners.to_vector<Vec3>();
}

}  // namespace mpm3d
