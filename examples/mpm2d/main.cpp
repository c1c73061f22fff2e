// Simulates a dam break, checks its physics at every frame, and saves the frames as PNG files.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <kiln/kiln.hpp>
#include <stdexcept>
#include <string>

#include "common/picture.hpp"
#include "common/program.hpp"
#include "fluid.hpp"

namespace {

using examples::Clock;
using examples::seconds_since;
using mpm2d::Fluid;
using mpm2d::Measurement;

struct Options {
  std::string device = "auto";
  int frames = 120;
  int particles = 16'000;
  std::string output = "frames";
  std::string kernels = EXAMPLE_KERNELS;
};

// Each condition is written so that NaN fails it.
void check_physics(const Measurement& now, double least_energy, int frame) {
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error("at frame " + std::to_string(frame) + ", " + fault);
  };
  require(std::abs(now.mass_share - 1) < 1e-4, "mass was not conserved");
  require(now.overshoot < 2, "a particle left the tank");
  require(now.energy < 1.01 * least_energy, "the energy grew");
}

void simulate(const Options& options) {
  const Clock::time_point start = Clock::now();
  const kiln::Executor executor(options.device);
  const Fluid fluid(executor, options.kernels, options.particles);
  const double first_energy = fluid.measure().energy;
  const std::filesystem::path folder = options.output;
  std::filesystem::create_directories(folder);
  std::printf("%d particles on %s (%s), ready in %.2f s\n", options.particles,
              executor.info().id.c_str(), executor.info().name.c_str(), seconds_since(start));

  Measurement now{};
  double least_energy = first_energy;
  double steps = 0;
  double stepping_seconds = 0;
  for (int frame = 1; frame <= options.frames; ++frame) {
    const Clock::time_point frame_start = Clock::now();
    fluid.advance();
    executor.wait();
    stepping_seconds += seconds_since(frame_start);
    steps += fluid.steps_per_frame();

    examples::save_png(folder / examples::frame_name(frame, ".png"), Fluid::kPictureWidth,
                       Fluid::kPictureHeight, fluid.draw(), examples::Compression::fast);
    now = fluid.measure();
    check_physics(now, least_energy, frame);
    least_energy = std::min(least_energy, now.energy);
    examples::show_progress(frame, options.frames, steps / stepping_seconds);
  }
  std::printf("%.0f steps in %.2f s: %.0f steps per second, drawing aside\n", steps,
              stepping_seconds, steps / stepping_seconds);
  std::printf("Physics holds: %.3f%% of the mass and %.0f%% of the energy remain in the tank\n",
              100 * now.mass_share, 100 * now.energy / first_energy);
  std::printf("Frames are in %s\n", std::filesystem::absolute(folder).c_str());
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  CLI::App app("Simulates a dam break with Kiln, and saves its frames as PNG files.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "A name that `kiln devices` lists");
  app.add_option("--frames", options.frames, "Frames, at 60 to a simulated second")
      ->check(CLI::Range(1, 9999));
  app.add_option("--particles", options.particles, "The grid and the time step follow from this")
      ->check(CLI::Range(256, 100'000'000));
  app.add_option("--output", options.output, "The folder for the frames");
  app.add_option("--kernels", options.kernels, "The kernels' source, compiled at each start");
  CLI11_PARSE(app, argc, argv);

  try {
    simulate(options);
  } catch (const std::exception& error) {  // A kiln::Error names the kernel, file and line.
    std::fprintf(stderr, "mpm2d: %s\n", error.what());
    return 1;
  }
}
