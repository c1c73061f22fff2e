// Simulates a bouncing ring on a sparse grid, and checks its physics at every frame. It saves the
// frames for ParaView, and one picture of the whole flight.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <kiln/kiln.hpp>
#include <stdexcept>
#include <string>

#include "common/program.hpp"
#include "paraview.hpp"
#include "ring.hpp"
#include "strobe.hpp"

namespace {

using namespace mpm3d;
using examples::Clock;
using examples::seconds_since;

constexpr int kFramesPerFlash = 11;

struct Options {
  std::string device = "auto";
  int frames = 66;
  int particles = 10'000;
  std::string output = "frames";
  std::string kernels = EXAMPLE_KERNELS;
};

/// Throws at the first frame that breaks a law. Each condition is written so that NaN fails it.
class PhysicsCheck {
 public:
  PhysicsCheck(const Measurement& first, const Resolution& resolution)
      : first_(first), last_(first), resolution_(resolution), least_energy_(first.energy) {}

  void add(const Measurement& now, int frame, double time) {
    const auto require = [&](bool holds, const std::string& fault) {
      if (!holds) throw std::runtime_error("at frame " + std::to_string(frame) + ", " + fault);
    };
    const double mass_error = std::abs(now.mass_share - 1);
    require(mass_error < 1e-4, "mass was not conserved");
    require(now.lowest > -resolution_.cell, "a particle sank into the floor");

    // Steps that update the velocity first turn g t^2 / 2 into this.
    const double drop = kGravity * time * (time + resolution_.time_step) / 2;
    if (first_.lowest - drop > 2 * resolution_.cell) {  // The floor is still out of reach.
      const auto path = kThrow.cast<double>() * time - kiln::Vec<double, 3>(0, 0, drop);
      const double fall_error = norm(now.centre - first_.centre - path);
      require(fall_error < 1e-4, "the ring left the parabola of free fall");
      fall_error_ = std::max(fall_error_, fall_error);
    }
    require(now.energy < 1.01 * least_energy_, "the energy grew");

    mass_error_ = std::max(mass_error_, mass_error);
    least_energy_ = std::min(least_energy_, now.energy);
    last_ = now;
  }

  void print() const {
    std::printf(
        "Physics holds: mass within %.1e, free fall within %.1e m, %.0f%% of the energy remains\n",
        mass_error_, fall_error_, 100 * last_.energy / first_.energy);
  }

 private:
  Measurement first_;
  Measurement last_;
  Resolution resolution_;
  double least_energy_;
  double mass_error_ = 0;
  double fall_error_ = 0;
};

void simulate(const Options& options) {
  const Clock::time_point start = Clock::now();
  const kiln::Executor executor(options.device);
  const Ring ring(executor, options.kernels, options.particles);
  const float cell = ring.resolution().cell;
  PhysicsCheck physics(ring.measure(), ring.resolution());
  std::printf("%d particles on %s (%s), ready in %.2f s\n", options.particles,
              executor.info().id.c_str(), executor.info().name.c_str(), seconds_since(start));

  const std::filesystem::path folder = std::filesystem::absolute(options.output);
  FrameSeries series(folder);
  Strobe strobe;
  series.add(0, ring.particles());
  strobe.add_particles(ring.particles(), cell);

  double steps = 0;
  double stepping_seconds = 0;
  std::uint64_t most_nodes = 0;
  for (int frame = 1; frame <= options.frames; ++frame) {
    const Clock::time_point frame_start = Clock::now();
    ring.advance();
    executor.wait();
    stepping_seconds += seconds_since(frame_start);
    steps += ring.steps_per_frame();

    const double time = static_cast<double>(frame) / Ring::kFramesPerSecond;
    const std::vector<Particle> particles = ring.particles();
    series.add(time, particles);
    physics.add(ring.measure(), frame, time);
    if (frame % kFramesPerFlash == 0 || frame == options.frames)
      strobe.add_particles(particles, cell);
    most_nodes = std::max(most_nodes, ring.grid().counts().back().active);
    examples::show_progress(frame, options.frames, steps / stepping_seconds);
  }
  strobe.add_blocks(ring.active_blocks(), Ring::kBlockNodes * cell);
  strobe.save(folder / "ring.png");

  std::printf("%.0f steps in %.2f s: %.0f steps per second, output aside\n", steps,
              stepping_seconds, steps / stepping_seconds);
  std::printf("At most %s nodes were active in %s\n", std::to_string(most_nodes).c_str(),
              ring.grid().layout().to_string().c_str());
  physics.print();
  std::printf("ring.png, and %s for ParaView, are in %s\n", FrameSeries::kIndexName,
              folder.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CLI::App app(
      "Simulates a bouncing ring on a sparse grid with Kiln, and saves frames for ParaView.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "A name that `kiln devices` lists");
  app.add_option("--frames", options.frames, "Frames, at 60 to a simulated second")
      ->check(CLI::Range(1, 9999));
  app.add_option("--particles", options.particles,
                 "The grid's spacing and the time step follow from this")
      ->check(CLI::Range(256, 2'000'000));
  app.add_option("--output", options.output, "The folder for the frames and the picture");
  app.add_option("--kernels", options.kernels, "The kernels' source, compiled at each start");
  CLI11_PARSE(app, argc, argv);

  try {
    simulate(options);
  } catch (const std::exception& error) {  // A kiln::Error names the kernel, file and line.
    std::fprintf(stderr, "mpm3d: %s\n", error.what());
    return 1;
  }
}
