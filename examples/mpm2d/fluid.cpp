#include "fluid.hpp"

#include <cmath>

namespace mpm2d {
namespace {

constexpr float kParticlesPerCell = 4;
/// The most of a cell that sound may cross in one step.
constexpr float kCourantNumber = 0.45f;

/// Particles at rest, spread evenly over the column along a golden-ratio lattice.
std::vector<Particle> fill_column(int count) {
  const double golden_ratio = (1 + std::sqrt(5.0)) / 2;
  std::vector<Particle> particles(count);
  for (int i = 0; i < count; ++i) {
    particles[i].position = {kColumnWidth * std::fmod(i * golden_ratio, 1.0),
                             kColumnHeight * (i + 0.5) / count};
    particles[i].volume = 1;
  }
  return particles;
}

}  // namespace

Fluid::Fluid(const kiln::Executor& executor, const std::string& kernel_path, int particle_count)
    : executor_(executor), kernels_(executor.compile_file(kernel_path)) {
  const float mass = kColumnWidth * kColumnHeight / static_cast<float>(particle_count);
  const float cell = std::sqrt(kParticlesPerCell * mass);
  const float frame_time = 1.0f / kFramesPerSecond;
  steps_per_frame_ = static_cast<int>(std::ceil(frame_time * kSoundSpeed / kCourantNumber / cell));
  resolution_ = {cell, frame_time / static_cast<float>(steps_per_frame_), mass};

  const auto nodes = [&](float length) { return std::lround(length / cell) + 2 * kBorder + 1; };
  particles_ = executor.upload(fill_column(particle_count));
  grid_ = executor.zeros<Node>({nodes(kTankWidth), nodes(kTankHeight)});

  // Arguments are checked and kernels compiled here, once. Each frame then costs the host one call.
  frame_ = executor.record([&] {
    for (int i = 0; i < steps_per_frame_; ++i) step();
  });
}

void Fluid::step() const {
  grid_.fill(Node{});
  kernels_.kernel("scatter").launch(all_particles(), particles_, grid_, resolution_);
  kernels_.kernel("update_grid").launch(all_nodes(), grid_, resolution_);
  kernels_.kernel("gather").launch(all_particles(), particles_, grid_, resolution_);
}

Measurement Fluid::measure() const {
  const kiln::Tensor mass = executor_.zeros<double>({});
  const kiln::Tensor energy = executor_.zeros<double>({});
  const kiln::Tensor overshoot = executor_.zeros<float>({});
  kernels_.kernel("weigh").launch(all_nodes(), grid_, mass);
  kernels_.kernel("measure").launch(all_particles(), particles_, resolution_, energy, overshoot);
  return {mass.item<double>() / (kColumnWidth * kColumnHeight), energy.item<double>(),
          overshoot.item<float>() / resolution_.cell};
}

std::vector<std::uint8_t> Fluid::draw() const {
  const kiln::Shape size{kPictureHeight, kPictureWidth};
  const kiln::Tensor canvas = executor_.zeros<Vec2>(size);
  const kiln::Tensor picture = executor_.empty<kiln::Vec<std::uint8_t, 3>>(size);
  kernels_.kernel("splat").launch(all_particles(), particles_, canvas, resolution_);
  kernels_.kernel("shade").launch(size, picture, canvas);
  return picture.to_vector<std::uint8_t>();
}

}  // namespace mpm2d
